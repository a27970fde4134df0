package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// world is an Input, ready for looking things up.
type world struct {
	Input
	byKey map[key]*Object
	// parents are the Kustomizations that HelmReleases and Kustomizations name as theirs.
	parents map[key]bool
}

func newWorld(input Input) (*world, model.Problems) {
	w := &world{Input: input, byKey: map[key]*Object{}, parents: map[key]bool{}}
	w.Objects = nil
	var problems model.Problems
	for _, o := range input.Objects {
		switch first := w.byKey[o.key]; {
		case first == nil:
			w.byKey[o.key] = o
			w.Objects = append(w.Objects, o)
		case groups[o.Kind] != "" && !bytes.Equal(first.Spec, o.Spec):
			at := first.problem("", "")
			problems = append(problems, o.problem("", "is given twice, first at %s:%d; give built overlays, and each stage's with --stage NAME=PATH", at.File, at.Line))
		}
		if parent, ok := o.parent(); ok && o.deploys() {
			w.parents[parent] = true
		}
	}
	slices.SortFunc(w.Objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	return w, problems
}

// ancestors lists the Kustomizations above o, the nearest first. The last may be missing from w.
func (w *world) ancestors(o *Object) (all []key) {
	for o != nil {
		parent, ok := o.parent()
		if !ok || slices.Contains(all, parent) {
			break
		}
		all = append(all, parent)
		o = w.byKey[parent]
	}
	return all
}

// parentSpec is empty for a Kustomization that w lacks.
func (w *world) parentSpec(k key) (spec kustomizev1.KustomizationSpec) {
	if o := w.byKey[k]; o != nil {
		_ = json.Unmarshal(o.Spec, &spec) // A parent is not carried, so what can be read of it will do.
	}
	return spec
}
