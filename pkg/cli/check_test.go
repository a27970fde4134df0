package cli

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// findings is a checker with an answer for each cluster.
type findings map[string][]v1alpha1.Finding

func (f findings) Check(_ context.Context, clusters []store.Cluster) (all []v1alpha1.Finding) {
	for _, cluster := range clusters {
		all = append(all, f[cluster.Name]...)
	}
	return all
}

func TestCheckFailsOnlyOnAFailure(t *testing.T) {
	svc := service.New(storetest.Open(t), service.Options{Checker: findings{
		"edge": {{Cluster: "edge", Check: "flux", Result: v1alpha1.CheckFailed, Message: "too\x1b[2J old", Remedy: "upgrade"}},
		"local": {{
			Cluster: "local", Check: "tuning", Result: v1alpha1.CheckWarning,
			Message: "few workers", Remedy: "add this", Patch: "patches:\n  - a\n",
		}},
	}})
	sh := serving(t, rest.New(svc, rest.Options{Token: token, Log: slog.New(slog.DiscardHandler)}))
	sh.run(0, "apply -f -",
		"apiVersion: stackbridge.dev/v1alpha1\nkind: Cluster\nmetadata: {name: edge}\nspec: {kubeconfigSecretRef: {name: edge}}")

	sh.run(0, "check local").prints(
		"CLUSTER  CHECK     RESULT   MESSAGE",
		"-        database  Passed   it answers",
		"local    tuning    Warning  few workers",
		"",
		"What to do:",
		"local: tuning: add this",
		"",
		"patches:",
		"  - a",
	)
	sh.run(0, "check local -o yaml").mentions("\nresult: Warning\n")
	sh.run(1, "check").mentions("edge: flux: upgrade\n").complains("1 of 3 checks failed").hides("\x1b")
	sh.run(1, "check -o json").mentions("{\n  \"result\": \"Failed\"", `"remedy": "upgrade"`)
	sh.run(2, "check edg").prints().complains(`there is no cluster "edg"`)
	sh.run(0, "__complete check e").mentions("edge\n")
}
