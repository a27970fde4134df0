package takeover

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
)

// oldFiles lists what Kustomizations apply of the application: first what can leave Git, then what must stay.
func (p *proposer) oldFiles() (files []v1alpha1.OldFile) {
	listed := map[handover.Ref]bool{}
	add := func(ref handover.Ref, obj client.Object, keep string) {
		if listed[ref] {
			return
		}
		listed[ref] = true
		for _, parent := range p.theirs.parents(ref) {
			if !p.takes(parent) {
				files = append(files, p.file(ref, obj, parent, keep))
			}
		}
	}
	var sources []handover.Ref
	for _, h := range p.State.With(p.Handovers) {
		add(h.From, p.theirs[h.From], "")
		sources = append(sources, p.theirs.sources(p.theirs[h.From])...)
	}
	if len(listed) == 0 {
		return nil
	}
	for _, source := range sources {
		if !p.readByOthers(source) {
			add(source, p.theirs[source], "")
		}
	}
	for _, original := range copied(p.Plan) {
		add(original, nil, "the environment copies it")
	}
	for _, parent := range p.theirs.refs(kustomizev1.KustomizationKind) {
		for _, e := range inventoryOf(p.theirs[parent]) {
			if e.Namespace == p.Namespace {
				add(e.Ref, p.theirs[e.Ref], "no component has it")
			}
		}
	}
	return files
}

func (p *proposer) readByOthers(source handover.Ref) bool {
	return slices.ContainsFunc(p.theirs.refs(helmv2.HelmReleaseKind, kustomizev1.KustomizationKind), func(reader handover.Ref) bool {
		return !p.takes(reader) && slices.Contains(p.theirs.sources(p.theirs[reader]), source)
	})
}

// copied lists the Secrets that the plan copies.
func copied(plan engine.Plan) (originals []handover.Ref) {
	for _, n := range plan.Nodes {
		var recipe struct{ Spec model.Secret }
		if n.Kind == nodekind.Secret && json.Unmarshal(n.Spec, &recipe) == nil && recipe.Spec.CopyFrom != nil {
			originals = append(originals, refTo(kindSecret, recipe.Spec.CopyFrom.Namespace, recipe.Spec.CopyFrom.Name))
		}
	}
	return originals
}

// file says where an object is written. Flux records the file itself only with buildMetadata: [originAnnotations].
func (p *proposer) file(ref handover.Ref, obj client.Object, parent handover.Ref, keep string) v1alpha1.OldFile {
	k := p.theirs[parent].(*kustomizev1.Kustomization)
	file := v1alpha1.OldFile{Object: ref.String(), AppliedBy: parent.String(), Path: path.Join(".", k.Spec.Path), Keep: keep}
	if repository, err := url.Parse(p.theirs.origin(k).url); err == nil {
		repository.User = nil
		file.Repository = repository.String()
	}
	var recorded struct{ Path string }
	if obj != nil && yaml.Unmarshal([]byte(obj.GetAnnotations()["config.kubernetes.io/origin"]), &recorded) == nil {
		file.Path = path.Join(file.Path, recorded.Path)
	}
	return file
}
