package diff_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func TestAQueryThatNamesItsOwnNamespaceIsNoDifference(t *testing.T) {
	planIn := func(namespace string) engine.Plan {
		check := &model.Check{Metric: &model.MetricCheck{Query: `up{namespace="` + namespace + `"}`}}
		plan, err := render.Environment(&model.Resolved{
			Namespace: model.Namespace{Name: namespace}, Components: []model.Component{{Name: "up", Type: model.TypeCheck, Check: check}},
		})
		if err != nil {
			t.Fatal(err)
		}
		return plan
	}
	if d := diff.Environments(planIn("dev"), planIn("prod"), "dev", "prod"); len(d.Components) > 0 {
		t.Errorf("the differences are %+v", d.Components)
	}
}
