package pins_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

const shop = "https://git.example.com/shop"

func tagAt(commit string) v1alpha1.Pin {
	return v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{URL: shop, Tag: "v1", Exact: true}, Resolved: commit}
}

func rangeAt(version, commit string) v1alpha1.Pin {
	return v1alpha1.Pin{FloatingRef: v1alpha1.FloatingRef{URL: shop, Range: "*"}, Resolved: version, Digest: commit}
}

func TestOnlyARefreshFollowsOtherContentUnderOneName(t *testing.T) {
	marked := tagAt("a")
	marked.Moved = true
	marked.ByTag = true
	for _, test := range []struct {
		pin, head           v1alpha1.Pin
		available           string
		followed, refreshed bool
	}{
		{tagAt("a"), tagAt("b"), "b", false, true},
		{rangeAt("v1", "a"), rangeAt("v1", "b"), "v1@b", false, true},
		{rangeAt("v1", "a"), rangeAt("v2", "b"), "v2", true, true},
		{rangeAt("v1", ""), rangeAt("v1", "b"), "", false, false},
		{marked, tagAt("a"), "", false, false},
	} {
		have, heads := []v1alpha1.Pin{test.pin}, []pins.Head{{Pin: test.head}}
		followed, refreshed := !pins.Equal(have, pins.Follow(have, heads)), !pins.Equal(have, pins.Refresh(have, heads))
		available := pins.Statuses(have, heads)[0].Available
		if available != test.available || followed != test.followed || refreshed != test.refreshed {
			t.Errorf("%+v: got %q, %t and %t", test, available, followed, refreshed)
		}
	}
}

func TestOtherContentThanTheFirstIsMarkedAsMoved(t *testing.T) {
	history := []v1alpha1.Pin{rangeAt("v1", ""), rangeAt("v0", "x"), rangeAt("v1", "a"), tagAt("c")}
	for commit, want := range map[string]bool{"a": false, "b": true, "c": true} {
		if got := pins.MarkMoved([]v1alpha1.Pin{tagAt(commit)}, history); got[0].Moved != want {
			t.Errorf("got %+v", got)
		}
	}
	if got := pins.MarkMoved([]v1alpha1.Pin{tagAt("a"), rangeAt("v1", "b")}, nil); got[0].Moved || !got[1].Moved {
		t.Errorf("two in one revision: got %+v", got)
	}
}

func TestAPinWithoutADigestGetsOnlyThatOfItsOwnVersion(t *testing.T) {
	for version, want := range map[string]string{"v1": "a", "v2": ""} {
		got := pins.AddDigests([]v1alpha1.Pin{rangeAt("v1", "")}, []pins.Head{{Pin: rangeAt(version, "a")}})
		if !slices.Equal(got, []v1alpha1.Pin{rangeAt("v1", want)}) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestATagIsReadByItsNameOnlyWhileItLeadsToItsPin(t *testing.T) {
	for head, want := range map[string]bool{"a": true, "b": false, "": false} {
		if got, changed := pins.ReadByTag([]v1alpha1.Pin{tagAt("a")}, []pins.Head{{Pin: tagAt(head)}}, shop, "a"); changed != want ||
			got[0].ByTag != want {
			t.Errorf("at %q: got %+v", head, got)
		}
	}
}
