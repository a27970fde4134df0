package check

import (
	"cmp"
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/checks"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

func (c Checker) gatherPrometheus(ctx context.Context, f *facts) {
	_, f.prometheus = checks.Prometheus{Cluster: f.stored.Name, Spec: f.spec.Prometheus, Secret: c.Home.Secret}.Ask(ctx, "vector(1)")
}

func (f *facts) judgePrometheus() outcome {
	if f.prometheus != nil {
		return fail("cannot ask Prometheus: %s", cmp.Or(withheld.Cause(f.prometheus), f.prometheus.Error())).
			fix("check the Cluster's prometheus.url, that the server can reach it, and the credentials in prometheus.secretRef")
	}
	return pass("%s answers queries", f.spec.Prometheus.URL)
}
