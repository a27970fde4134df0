package aside_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
)

func TestOtherContentOfOneVersionIsSetAside(t *testing.T) {
	good := v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{Range: "*"}, Resolved: "v1", Digest: "a", Moved: true, ByTag: true}
	bad := v1alpha1.Pin{FloatingRef: good.FloatingRef, Resolved: "v1", Digest: "b"}
	running := aside.Documents{Revision: 1, Environment: []byte("{}"), Stack: []byte("{}"), Pins: []v1alpha1.Pin{good}}
	stored := running
	stored.Revision = 2
	stored.Pins = []v1alpha1.Pin{bad}

	fields := aside.Undo{Stored: stored, History: []aside.Documents{running, stored}}.Fields()
	if got := stored.Without(fields, running).Pins[0]; got != good {
		t.Errorf("it is held to %+v", got)
	}
	if lacking := lacks(fields, v1alpha1.Cargo{Pins: stored.Pins}); len(lacking) != 1 {
		t.Errorf("a promotion of what was undone lacks %+v", lacking)
	}
}

func lacks(fields aside.Fields, cargo v1alpha1.Cargo) aside.Fields {
	_, lacking, _ := aside.State{Fields: fields}.Promoted(aside.Promotion{Cargo: cargo, Unedited: fields})
	return lacking
}

func TestAPromotionShipsNoUndonePinUnderAnotherName(t *testing.T) {
	const url = "oci://registry.example.com/api"
	branch := v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{Branch: "main"}, Resolved: "c2"}
	ranged := v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{URL: url, Range: "*"}, Resolved: "1.0.2", Digest: "bad"}
	content := func(digest string) []v1alpha1.Pin {
		return []v1alpha1.Pin{{FloatingRef: v1alpha1.FloatingRef{URL: url, Tag: "1.0.2", Exact: true}, Resolved: digest}}
	}
	for name, test := range map[string]struct {
		undone  v1alpha1.Pin
		tested  v1alpha1.ComponentVersion
		pins    []v1alpha1.Pin
		lacking int
	}{
		"the commit":     {branch, v1alpha1.ComponentVersion{Ref: v1alpha1.Ref{Commit: "c2"}}, nil, 1},
		"a later commit": {branch, v1alpha1.ComponentVersion{Ref: v1alpha1.Ref{Commit: "c3"}}, nil, 0},
		"the version":    {ranged, v1alpha1.ComponentVersion{Chart: "api", Version: "1.0.2"}, content("bad"), 1},
		"the tag":        {ranged, v1alpha1.ComponentVersion{Ref: v1alpha1.Ref{Tag: "1.0.2"}}, nil, 1},
		"other content":  {ranged, v1alpha1.ComponentVersion{Chart: "api", Version: "1.0.2"}, content("good"), 0},
		"another chart":  {ranged, v1alpha1.ComponentVersion{Chart: "web", Version: "1.0.2"}, nil, 0},
	} {
		cargo := v1alpha1.Cargo{Components: map[string]v1alpha1.ComponentVersion{"app": test.tested}, Pins: test.pins}
		if got := lacks(aside.Fields{{Kind: v1alpha1.SetAsidePin, Pin: test.undone}}, cargo); len(got) != test.lacking {
			t.Errorf("a promotion of %s lacks %s", name, names(got))
		}
	}
}

func TestAnInnocentPinComesBackOnceTheSuspectHasMovedOn(t *testing.T) {
	pin := func(branch, commit string) v1alpha1.Pin {
		return v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{Branch: branch}, Resolved: commit}
	}
	s := aside.AfterRollback(3, aside.Fields{
		{Revision: 2, Kind: v1alpha1.SetAsidePin, Pin: pin("api", "2"), Instead: pin("api", "1")},
		{Revision: 2, Kind: v1alpha1.SetAsidePin, Pin: pin("web", "2"), Instead: pin("web", "1"), Innocent: true},
	})
	for _, test := range []struct {
		api, web string
		aside    int
	}{{"1", "1", 2}, {"1", "3", 1}, {"3", "1", 0}} {
		if got := s.After([]v1alpha1.Pin{pin("api", test.api), pin("web", test.web)}).Fields; len(got) != test.aside {
			t.Errorf("%+v leaves %s", test, names(got))
		}
	}
}
