package takeover

import (
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
)

func (p *proposer) kustomize(c candidate, own *kustomizev1.Kustomization) {
	found, next := p.oldOwner(c)
	old, _ := found.(*kustomizev1.Kustomization)
	if old == nil {
		p.checkUnshared(c)
		return
	}
	p.Handovers = append(p.Handovers, next)
	all := inventoryOf(old)
	if i := slices.IndexFunc(all, func(o inventoryEntry) bool { return o.Namespace != "" && o.Namespace != c.target() }); i >= 0 {
		p.refuse(c.Component, "%s also applies %s, which a component would move to %s; "+
			"give each namespace a Kustomization of its own first", next.From, all[i], c.target())
		return
	}
	// A Namespace is left out of what a component applies.
	needs := slices.DeleteFunc(needsOf(old), func(n need) bool { return n.is("", kindNamespace) && n.Name == c.target() })
	if next.InPlace && len(needs) < len(all) && old.Spec.Prune && !p.privileged() {
		p.refuse(c.Component, "%s applies its own Namespace, and would then try to prune it; give the component another name", next.From)
	}
	renames := old.Spec.NamePrefix != own.Spec.NamePrefix || old.Spec.NameSuffix != own.Spec.NameSuffix
	if next.InPlace && own.Spec.Prune && len(needs) > 0 && (renames || !c.runsSame(p.ours, p.theirs, old, sameFolder)) {
		p.refuse(c.Component, "%s has its name, but applies another folder or other names, and what it runs would be pruned; "+
			"give the component its repository and path, or another name", next.From)
		return
	}
	p.checkRights(c, needs)
	p.checkReferences(c, old)

	before, after := p.theirs.origin(old), p.ours.origin(own)
	otherVersion := before.version != "" && after.version != "" && before.version != after.version
	if !c.runsSame(p.ours, p.theirs, old, sameFolderAndBuild) || otherVersion {
		p.warn(c.Component, "is built otherwise than %s; Pods restart if that changes them", next.From)
	}
}

// checkUnshared refuses a folder whose objects a parent may apply among others. Only a whole Kustomization can be stopped.
func (p *proposer) checkUnshared(c candidate) {
	if _, released := p.Inventory[c.ID]; released || len(c.oldOwners) > 0 {
		return
	}
	for _, ref := range p.theirs.refs(kustomizev1.KustomizationKind) {
		all := inventoryOf(p.theirs[ref])
		i := slices.IndexFunc(all, func(o inventoryEntry) bool {
			return o.Namespace == c.target() && o.is(appsv1.GroupName, "Deployment", "StatefulSet", "DaemonSet")
		})
		owns := func(other candidate) bool { return slices.Contains(other.oldOwners, ref) }
		switch {
		case i < 0, p.takes(ref), slices.ContainsFunc(p.candidates, owns):
		case slices.ContainsFunc(all, inventoryEntry.isRelease) && p.theirs.origin(p.theirs[ref]).url == p.ours.origin(c.object).url:
			p.refuse(c.Component, "%s applies %s from the same repository, among Flux's own objects, and would go on doing so; "+
				"give the workloads in %s a Kustomization of their own first", ref, all[i], c.target())
		default:
			p.warn(c.Component, "%s applies %s, and is not taken over; the two would fight over any object that both have", ref, all[i])
		}
	}
}
