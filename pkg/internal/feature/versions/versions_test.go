package versions_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
)

func TestTheMedianIsOfEachEnvironmentsFirstRelease(t *testing.T) {
	ready := versions.Ran{Phase: v1alpha1.PhaseReady, Images: []string{"api:1"}}
	byHand := ready
	byHand.ByHand = true
	record := versions.TrackRecord([]versions.Verdict{
		{ready, "a", 10 * time.Second}, {ready, "a", time.Second}, {ready, "b", 20 * time.Second}, {ready, "c", 40 * time.Second},
		{ready, "d", time.Hour}, {ready, "untimed", 0}, {byHand, "by hand", time.Second},
	}, []string{"api:1"})
	if want := (v1alpha1.TrackRecord{Ready: 5, MedianSeconds: 30}); record != want {
		t.Errorf("got %+v, want %+v", record, want)
	}
}

func TestTwoVersionsSideBySideAreNotBehindEachOther(t *testing.T) {
	ran := versions.Ran{Phase: v1alpha1.PhaseReady, Images: []string{"db:15", "db:16"}}
	first := map[string]versions.FirstRelease{"db:15": {At: time.Unix(1, 0), Ready: true}, "db:16": {At: time.Unix(2, 0), Ready: true}}
	var c v1alpha1.RunningComponent
	versions.NewOrder(first, []versions.Ran{ran}).Describe(ran, &c)
	if len(c.Images) != 2 || c.Images[0].Behind || c.Images[1].Behind {
		t.Errorf("got %+v", c.Images)
	}
}

func TestAReleaseThatWasNeverReadyStaysFailedWhenItsFixFails(t *testing.T) {
	for wanted, phase := range map[int]v1alpha1.Phase{0: v1alpha1.PhaseFailed, 2: v1alpha1.PhaseProgressing} {
		entry := engine.Entry{Node: engine.Node{ID: "HelmRelease/api", Component: "api"}, Since: wanted, UnverifiedSince: time.Now()}
		running := versions.Of(engine.Inventory{entry.ID: entry}, engine.State{Phase: v1alpha1.PhaseFailed}, contents.Contents{})
		if got := running["api"].Phase; got != phase {
			t.Errorf("wanted since revision %d, it is %s", wanted, got)
		}
	}
}
