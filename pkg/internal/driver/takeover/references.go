package takeover

import (
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const kindSecret = "Secret"

// reference is a Secret or a ConfigMap that a release reads in its own namespace.
type reference struct {
	kind, name string
	optional   bool
}

func references(release client.Object) (all []reference) {
	switch o := release.(type) {
	case *helmv2.HelmRelease:
		for _, from := range o.Spec.ValuesFrom {
			all = append(all, reference{from.Kind, from.Name, from.Optional})
		}
	case *kustomizev1.Kustomization:
		if o.Spec.PostBuild != nil {
			for _, from := range o.Spec.PostBuild.SubstituteFrom {
				all = append(all, reference{from.Kind, from.Name, from.Optional})
			}
		}
		if d := o.Spec.Decryption; d != nil && d.SecretRef != nil {
			all = append(all, reference{kindSecret, d.SecretRef.Name, false})
		}
	}
	return all
}

// checkReferences looks for what a component reads and no component makes. The server may not read
// ConfigMaps, so it can only warn of one that the old owner, which may be nil, read elsewhere.
func (p *proposer) checkReferences(c candidate, old client.Object) {
	moves := old != nil && old.GetNamespace() != p.Namespace
	for _, r := range references(c.object) {
		missing := r.kind == kindSecret && p.missing[r.name]
		switch {
		case slices.Contains(made(p.Plan), r.kind+"/"+r.name):
		case missing && !r.optional:
			p.refuse(c.Component, "reads the Secret %s, which namespace %s lacks; create it, or add a secret component", r.name,
				p.Namespace)
		case moves && (missing || r.kind != kindSecret):
			p.warn(c.Component, "reads the %s %s in %s, no longer in %s; see that it is there, or its values are lost", r.kind, r.name,
				p.Namespace, old.GetNamespace())
		}
	}
}

// made lists, as KIND/NAME, the plan's Secrets and the objects that it serves.
func made(plan engine.Plan) (all []string) {
	for _, n := range plan.Nodes {
		if name := n.ID.Name(); n.Kind == nodekind.Secret {
			all = append(all, kindSecret+"/"+name)
		} else if n.Kind == nodekind.Artifact {
			served, _ := render.Served(n) // It has just been rendered.
			all = slices.AppendSeq(all, maps.Keys(served))
		}
	}
	return all
}
