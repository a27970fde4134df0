package contents

import (
	"cmp"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// LiveState is all that is seen of an environment at one moment.
type LiveState struct {
	Namespace string
	Plan      engine.Plan
	Inventory engine.Inventory
	Observed  engine.Observations
	// Live has the workloads and claims in the namespaces that [LiveState.Namespaces] gives.
	Live []Live
	// ClaimsUnseen is set if Live may lack claims.
	ClaimsUnseen bool
}

// confined is true of an environment that can deploy only to its own namespace. Whatever else its inventories
// name was never applied, as with a chart's skipped CRDs, and may be somebody else's.
func (s LiveState) confined() bool {
	_, clusterWide := s.Inventory[render.ClusterAccessID(s.Namespace)]
	return !clusterWide
}

// Namespaces lists those that the contents are in.
func (s LiveState) Namespaces(before Contents) []string {
	namespaces := []string{s.Namespace}
	if s.confined() {
		return namespaces
	}
	for _, n := range s.Plan.Nodes {
		if IsRelease(n.ID) && s.Observed[n.ID].Objects == nil {
			namespaces = append(namespaces, cmp.Or(specOf(n).TargetNamespace, s.Namespace))
		}
	}
	for _, e := range s.Inventory {
		for _, o := range s.objects(e, before) {
			if o.Kind == kindNamespace {
				namespaces = append(namespaces, o.Name)
			} else if o.Namespace != "" {
				namespaces = append(namespaces, o.Namespace)
			}
		}
	}
	for _, claim := range before.Claims() {
		namespaces = append(namespaces, claim.Namespace)
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}

// Find returns the contents as they are now. Their hosts follow from [Contents.Serving].
func (s LiveState) Find(before Contents) Contents {
	found := Contents{Nodes: map[engine.ID]Node{}}
	for id, e := range s.Inventory {
		if objects := s.objects(e, before); e.Component != "" && (len(objects) > 0 || IsRelease(id)) {
			found.Nodes[id] = Node{Component: e.Component, Contents: v1alpha1.Contents{Objects: objects, Hosts: before.Nodes[id].Hosts}}
		}
	}
	s.addUnreported(found, before)
	for id, n := range found.Nodes {
		for _, l := range s.Live {
			if n.has(l.Object) || slices.Contains(n.Hooks, l.Object) {
				n.Images = append(n.Images, l.images()...)
				n.Runs = n.Runs.with(l)
			}
			if n.has(l.Object) && len(readiness.EditedImages(l.meta)) > 0 {
				n.Released = before.Nodes[id].releasedImages()
			}
		}
		n.Claims = s.claims(id, n)
		if s.ClaimsUnseen {
			n.Claims = before.Nodes[id].Claims
		}
		n.Runs.Unseen = s.unseen(n)
		n.Workloads = s.workloads(n, before.Nodes[id])
		n.Contents = inOrder(n.Contents)
		found.Nodes[id] = n
	}
	found.Unused, found.Mounted = s.left(found, before)
	if s.ClaimsUnseen {
		found.Unused = before.Unused
		found.Mounted = before.Mounted
	}
	for _, n := range s.Plan.Nodes {
		if runs := s.Observed[n.ID].Chart; runs != "" && IsRelease(n.ID) {
			if fetched := s.Observed[n.After[0]].Chart; fetched != "" && fetched != runs {
				found.Renamed = append(found.Renamed, n.After[0])
			}
		}
	}
	return found
}

// releasedImages is never nil.
func (n Node) releasedImages() []string {
	if n.Released != nil {
		return n.Released
	}
	return append([]string{}, n.Images...)
}

// objects lists what a node has made, in order.
func (s LiveState) objects(e engine.Entry, before Contents) (objects []v1alpha1.Object) {
	own := v1alpha1.Object{Kind: e.ID.Kind(), Namespace: s.Namespace, Name: e.ID.Name()}
	switch seen := s.Observed[e.ID]; {
	case e.Component == "":
	case IsRelease(e.ID) && !seen.Exists():
		return before.Nodes[e.ID].Objects
	case IsRelease(e.ID):
		confined := s.confined()
		for _, id := range seen.Objects {
			held, ok := readiness.ParseInventoryID(id)
			// Charts often give a cluster-scoped object a namespace, which Helm's inventory repeats.
			if artifact.ClusterWide(held.Kind) {
				held.Namespace = ""
			}
			if ok && (held.Namespace == s.Namespace || !confined) {
				objects = append(objects, held)
			}
		}
	case e.Receipt == "":
	case e.Kind == nodekind.CloudFormation:
		objects = append(objects, v1alpha1.Object{Group: v1alpha1.Group, Kind: own.Kind, Namespace: own.Namespace, Name: own.Name})
	case own.Kind == render.ExternalSecret.Kind:
		own.Group = render.ExternalSecret.Group
		objects = append(objects, own, v1alpha1.Object{Kind: "Secret", Namespace: own.Namespace, Name: own.Name})
	case e.Kind == nodekind.Secret, e.Kind == nodekind.Object:
		objects = append(objects, own)
	}
	return distinct(objects)
}

// addUnreported adds what only Flux's labels tie to a release: its hooks, and what an attempt
// has made that has not ended, or has failed. Flux reports an inventory only after that, and has
// none for a release that it has not upgraded since it began to keep them.
func (s LiveState) addUnreported(found, before Contents) {
	for _, l := range s.Live {
		if found.holds(l.Object, anyNode) || slices.ContainsFunc(before.Unused, l.is) || slices.ContainsFunc(before.Mounted, l.is) {
			continue
		}
		for id, n := range found.Nodes {
			switch {
			case !AppliedBy(l.meta, s.Namespace, id):
				continue
			case l.meta.GetAnnotations()[annotationHook] != "" && l.Kind != kindClaim:
				n.Hooks = append(n.Hooks, l.Object)
			case (s.Observed[id].Status != engine.Ready || s.Observed[id].Objects == nil) && l.owner().Kind == "":
				n.Objects = distinct(append(slices.Clone(n.Objects), l.Object))
			}
			found.Nodes[id] = n
		}
	}
}

func anyNode(engine.ID) bool { return true }

func (l Live) is(claim v1alpha1.VolumeClaim) bool { return string(l.meta.GetUID()) == claim.UID }

// claims lists those that exist, and that are a node's.
func (s LiveState) claims(id engine.ID, n Node) (claims []v1alpha1.VolumeClaim) {
	for _, l := range claimsAmong(s.Live) {
		claim, carriers, maker := l.claim(n.Component), s.carriers(l), s.maker(l)
		switch i := slices.IndexFunc(carriers, n.has); {
		case i >= 0:
			claim.Owner = carriers[i]
		case n.has(l.Object):
			claim.Stays = KeptByAuthor(l.meta, id)
		case maker != nil && (n.has(maker.Object) || slices.ContainsFunc(maker.parents(), n.has)):
			claim.Stays = claim.Owner.Kind == ""
		default:
			continue
		}
		claims = append(claims, claim)
	}
	return claims
}

// carriers lists the objects whose deletion takes a claim along: its parents, and those of a StatefulSet that owns it.
func (s LiveState) carriers(claim Live) []v1alpha1.Object {
	if maker := s.maker(claim); maker != nil && claim.owner() == maker.Object {
		return append(claim.parents(), maker.parents()...)
	}
	return claim.parents()
}

// maker returns the StatefulSet that a claim is for, or nil.
func (s LiveState) maker(claim Live) *Live {
	if i := slices.IndexFunc(s.Live, func(l Live) bool { return l.makes(claim.Object) }); i >= 0 {
		return &s.Live[i]
	}
	return nil
}

// left lists the claims that were a component's. It leaves out those that somebody else has made.
func (s LiveState) left(found, before Contents) (unused, mounted []v1alpha1.VolumeClaim) {
	known, ids := before.Claims(), found.ids()
	for _, l := range s.Live {
		if l.Kind != kindClaim || found.holds(l.Object, anyNode) {
			continue
		}
		claim := l.claim("")
		if i := slices.IndexFunc(known, l.is); i >= 0 {
			claim.Component = known[i].Component
		} else if i := slices.IndexFunc(ids, func(id engine.ID) bool { return AppliedBy(l.meta, s.Namespace, id) }); i >= 0 {
			claim.Component = found.Nodes[ids[i]].Component
		} else {
			continue
		}
		if slices.ContainsFunc(s.Live, func(workload Live) bool { return workload.Uses(l.Object) }) {
			mounted = append(mounted, claim)
		} else {
			unused = append(unused, claim)
		}
	}
	return distinctClaims(unused), distinctClaims(mounted)
}

// Serving returns the contents with the hosts of the given addresses.
func (c Contents) Serving(addresses hosts.Addresses) Contents {
	nodes := make(map[engine.ID]Node, len(c.Nodes))
	for id, n := range c.Nodes {
		n.Hosts = slices.DeleteFunc(slices.Clone(addresses), func(a hosts.Address) bool { return a.Component != n.Component }).Hosts()
		nodes[id] = n
	}
	c.Nodes = nodes
	return c
}
