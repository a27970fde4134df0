package rest

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestCheckNeedsAClusterThatExists(t *testing.T) {
	f := newFixture(t)
	expectError(t, f.send("GET /api/v1/check?cluster=locl", nil), 404, `there is no cluster "locl"; did you mean "local"?`)
	f.must(422, "GET /api/v1/check?cluster=a%00b", "")
	if report, err := f.client().Check(t.Context(), "local"); err != nil || report.Result != v1alpha1.CheckPassed {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestCheckAnswersWithoutTheDatabase(t *testing.T) {
	f := newFixture(t)
	f.store.Close()
	report := decode[v1alpha1.CheckReport](t, f.must(200, "GET /api/v1/check?cluster=local", ""))
	if got := report.Findings[0]; report.Result != v1alpha1.CheckFailed || got.Check != "database" || got.Result != v1alpha1.CheckFailed ||
		got.Remedy == "" {
		t.Errorf("got %+v", report)
	}
}
