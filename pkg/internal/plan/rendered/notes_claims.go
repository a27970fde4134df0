package rendered

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// noteClaims says what stackbridge does with a claim that is dropped; see docs/volumes.md.
func (c *comparison) noteClaims(p pair) {
	switch {
	case p.was == nil:
	case p.was.is("apps", "StatefulSet"):
		c.noteClaimTemplates(p)
	case !p.was.isClaim():
	case c.does(uninstall) && c.stays(p.was):
		c.note(v1alpha1.NoteClaim, p, "is marked to stay, so it outlasts the uninstall with its data")
	case c.does(uninstall) && c.does(install):
		c.note(v1alpha1.NoteClaim, p, "is deleted with its data, which needs --allow-replace")
	case c.does(uninstall):
		c.note(v1alpha1.NoteClaim, p, "is deleted with its data, unless another component takes it up; that needs --allow-replace")
	case p.is == nil:
		c.note(v1alpha1.NoteClaim, p, "is dropped; it keeps its data, and is listed as unused until stackbridge delete claim")
	}
}

func (c *comparison) noteClaimTemplates(p pair) {
	var all, dropped []string
	for _, old := range itemsAt(p.was.tree, "spec", "volumeClaimTemplates") {
		all = append(all, shownAt(old, "metadata", "name"))
		same := func(t any) bool { return realAt(t, "metadata", "name") == realAt(old, "metadata", "name") }
		if p.is == nil || !slices.ContainsFunc(itemsAt(p.is.tree, "spec", "volumeClaimTemplates"), same) {
			dropped = append(dropped, shownAt(old, "metadata", "name"))
		}
	}
	deletes := func(o *object, when string) bool {
		return realAt(o.tree, "spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete"
	}
	replicas := func(o *object) int { return numberAt(o.tree, 1, "spec", "replicas") }
	names := strings.Join(all, " and ")
	switch {
	case all == nil, (p.is == nil || c.does(uninstall)) && c.stays(p.was):
	case c.does(uninstall) && deletes(p.was, "whenDeleted"):
		c.note(v1alpha1.NoteClaim, p, "its claims for %s are deleted with their data, which needs --allow-replace", names)
	case dropped != nil:
		c.note(v1alpha1.NoteClaim, p, "its claims for %s are dropped; they keep their data, and are listed as unused until "+
			"stackbridge delete claim", strings.Join(dropped, " and "))
	case deletes(p.is, "whenScaled") && replicas(p.is) < replicas(p.was) && realAt(p.is.tree, "spec", "replicas") != "":
		c.note(v1alpha1.NoteClaim, p, "is scaled down with whenScaled: Delete, which deletes claims for %s with their data", names)
	}
}

func numberAt(tree any, fallback int, path ...string) int {
	if n, err := strconv.Atoi(realAt(tree, path...)); err == nil {
		return n
	}
	return fallback
}
