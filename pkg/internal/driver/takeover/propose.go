package takeover

import (
	"cmp"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// Proposal is a takeover that has yet to be agreed to. It quotes no value.
type Proposal struct {
	// Handovers are those that have not begun.
	Handovers handover.State
	// Obstacles forbid it. Each gives the way out.
	Obstacles []string
	// Warnings tell of what would change for the workloads, or for others.
	Warnings []string
	Files    []v1alpha1.OldFile
}

type proposer struct {
	Facts
	Proposal
}

// Propose says how the environment would take over all that runs as its components already.
func Propose(f Facts) Proposal {
	p := &proposer{Facts: f}
	for _, h := range f.State {
		if h.Stage == handover.Agreed && h.Fits(f.Plan) {
			p.Handovers = append(p.Handovers, h)
		}
	}
	if conflict := f.State.With(nil).Conflict(f.Plan); conflict != "" && len(f.Plan.Nodes) > 0 {
		p.Obstacles = append(p.Obstacles, conflict)
	}
	for _, c := range f.candidates {
		switch own := c.object.(type) {
		case *helmv2.HelmRelease:
			p.helm(c, own)
		case *kustomizev1.Kustomization:
			p.kustomize(c, own)
		}
	}
	p.shieldNamespace()
	p.checkOthers()
	p.Files = p.oldFiles()
	return p.Proposal
}

func (p *proposer) refuse(component, format string, args ...any) {
	p.Obstacles = append(p.Obstacles, component+": "+fmt.Sprintf(format, args...))
}

func (p *proposer) warn(subject, format string, args ...any) {
	p.Warnings = append(p.Warnings, subject+": "+fmt.Sprintf(format, args...))
}

// oldOwner checks what holds for either kind, and returns the one object that c takes over from, if there is one.
func (p *proposer) oldOwner(c candidate) (old client.Object, next handover.Handover) {
	if len(c.oldOwners) > 1 {
		p.refuse(c.Component, "both %s and %s run it; remove one of them, or give the component the settings of the one that is meant",
			c.oldOwners[0], c.oldOwners[1])
	}
	if len(c.oldOwners) != 1 {
		return nil, next
	}
	from := c.oldOwners[0]
	old = p.theirs[from]
	next = c.handover(from, handover.Agreed)
	next.Parents = p.theirs.parents(from)

	if remote(old) {
		p.refuse(c.Component, "%s deploys to another cluster through its kubeConfig; "+
			"suspend and delete it, which leaves it running, install Flux there, and give the environment that Cluster", from)
	} else if fault := unready(old); fault != "" && !delivery.Shielded(old) {
		p.refuse(c.Component, "%s %s; make it Ready first, or disable the component", from, fault)
	}
	if maker := helmstore.Maker(old); maker != "" {
		p.refuse(c.Component, "%s is made by %s, which would put it back or delete it; have that let go of it first", from, maker)
	}
	return old, next
}

// remote reports whether a release deploys to another cluster.
func remote(obj client.Object) bool { return controlsOf(obj).kubeConfig != nil }

// unready says what keeps a release from being at rest. Flux's message is left out, for it can quote values.
func unready(obj client.Object) string {
	c := controlsOf(obj)
	ready := cmp.Or(apimeta.FindStatusCondition(obj.(meta.ObjectWithConditions).GetConditions(), meta.ReadyCondition), &metav1.Condition{})
	k, isKustomization := obj.(*kustomizev1.Kustomization)
	switch {
	case obj.GetDeletionTimestamp() != nil:
		return "is being deleted"
	case *c.suspend:
		return "is suspended"
	case ready.Status == metav1.ConditionFalse:
		return "is not Ready (" + ready.Reason + ")"
	case c.observed != obj.GetGeneration():
		return "is not Ready at its present spec"
	case ready.Status == metav1.ConditionTrue:
		return ""
	case isKustomization && k.Status.LastAppliedRevision != "" && k.Status.LastAppliedRevision == k.Status.LastAttemptedRevision:
		// Every periodic run passes through Unknown.
		return ""
	}
	return "is not Ready yet"
}

func (p *proposer) takes(ref handover.Ref) bool {
	return slices.ContainsFunc(slices.Concat(p.State.With(nil), p.Handovers), func(h handover.Handover) bool { return h.From == ref })
}

// shieldNamespace keeps the Namespace, and so everything, from being pruned with its old file.
func (p *proposer) shieldNamespace() {
	ref := handover.Ref{Kind: kindNamespace, Name: p.Namespace}
	if p.namespace == nil || p.ours[ref] == nil || p.takes(ref) {
		return
	}
	if parents := p.theirs.parents(ref); len(parents) > 0 {
		p.Handovers = append(p.Handovers, handover.Handover{
			Node: engine.ID(kindNamespace + "/" + ref.Name), From: ref, InPlace: true, Parents: parents, Stage: handover.Agreed,
		})
	}
	if len(p.Handovers) > 0 {
		p.compareNamespace(ref)
	}
}

// checkOthers looks at the releases that stay with their owners.
func (p *proposer) checkOthers() {
	for _, h := range p.Handovers {
		for _, parent := range h.Parents {
			if h.Component != "" && p.takes(parent) {
				p.refuse(h.Component, "%s is applied by %s, which another component takes over; keep only one of the two components",
					h.From, parent)
			}
		}
		for _, ref := range p.theirs.refs(h.From.Kind) {
			if !h.InPlace && !p.takes(ref) && dependsOn(p.theirs[ref], h.From) {
				p.warn(h.Component, "%s depends on %s, which will be deleted; change its dependsOn", ref, h.From)
			}
		}
	}
}

func dependsOn(obj client.Object, on handover.Ref) bool {
	return slices.ContainsFunc(controlsOf(obj).dependsOn, func(ref meta.DependencyReference) bool {
		return ref.Name == on.Name && cmp.Or(ref.Namespace, obj.GetNamespace()) == on.Namespace
	})
}
