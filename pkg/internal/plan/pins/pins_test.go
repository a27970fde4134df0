package pins_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

func TestFluxsRevisionsBecomePins(t *testing.T) {
	for _, test := range []struct {
		ref            v1alpha1.FloatingRef
		revision, want string
	}{
		{v1alpha1.FloatingRef{Branch: "fix@home/x"}, "fix@home/x@sha1:0cd3", "0cd3"},
		{v1alpha1.FloatingRef{Range: "1.x"}, "v1.2.3@sha1:0cd3", "v1.2.3"},
		{v1alpha1.FloatingRef{Range: "1.x"}, "1.2.3_b7@sha256:9f", "1.2.3_b7"},
		{v1alpha1.FloatingRef{Range: "1.x", Chart: "app"}, "1.2.3+b7", "1.2.3+b7"},
		{v1alpha1.FloatingRef{URL: "oci://example.com/app", Tag: "latest"}, "latest@sha256:9f", "sha256:9f"},
		{v1alpha1.FloatingRef{Tag: "v1", Exact: true}, "v1@sha1:0cd3", "0cd3"},
		{v1alpha1.FloatingRef{Chart: "app", Tag: "1.2.3", Exact: true}, "1.2.3@sha256:9f", "sha256:9f"},
	} {
		if got := pins.Heads(nil, []engine.Fetch{{Ref: test.ref, SourceRevision: test.revision}}); got[0].Resolved != test.want {
			t.Errorf("%s gives %+v, want %s", test.revision, got, test.want)
		}
	}
}

func TestAPinMovesOnlyToAResolvedHead(t *testing.T) {
	pin := func(chart, version string) v1alpha1.Pin {
		return v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{Chart: chart, Range: "*"}, Resolved: version}
	}
	old := []v1alpha1.Pin{pin("moved", "1"), pin("lost", "1"), pin("busy", "1"), pin("untracked", "1")}
	heads := pins.Heads([]pins.Head{{Pin: pin("lost", "2")}, {Pin: pin("busy", "2")}, {Pin: pin("untracked", "2")}}, []engine.Fetch{
		{Ref: old[0].FloatingRef, SourceRevision: "2"}, {Ref: old[1].FloatingRef, Problem: "gone"}, {Ref: old[2].FloatingRef},
	})
	want := []v1alpha1.Pin{pin("moved", "2"), pin("lost", "1"), pin("busy", "2"), pin("untracked", "1")}
	if got := pins.Follow(old, heads); !pins.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := pins.Statuses(old, heads); got[0].Available != "2" || got[1].Available != "" || got[1].Message != "gone" {
		t.Errorf("got %+v", got)
	}
	if _, ok := pins.Complete(nil, []v1alpha1.FloatingRef{old[0].FloatingRef, old[1].FloatingRef}, heads); ok {
		t.Error("the pins are complete without one")
	}
}
