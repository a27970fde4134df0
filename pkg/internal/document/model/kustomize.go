package model

import (
	"cmp"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

func kustomizeShape() *shape {
	s := shapeOf[v1alpha1.Kustomize]().checks(checks{"path": checkPath, "images.*.newTag": checkTag, "images.*.digest": checkDigest})
	s.at("ref").checks(refChecks)
	s.set("substitute", stringMap(matches(`^[A-Za-z_]\w*$`, "a variable name of letters, digits and _"), nil))
	s.set("patches.*.target", shapeOf[kustomize.Selector]())
	s.set("patches.*.patch", &shape{kind: kindAny, required: true, verbatim: true})
	s.set("kustomization", kustomizationShape())
	return s
}

func (x *resolver) kustomize(c *Component, n *node) {
	k := &Kustomize{}
	c.Kustomize = k
	var ref *node
	switch k.Source, ref = x.source(c.Name, n); {
	case k.Source.OCI != nil:
		k.Source.OCI.Reference = x.ociRef(ref)
	case k.Source.Git != nil:
		k.Source.Git.Reference = x.gitRef(ref)
	case k.Source.HelmRepository != nil:
		x.refuse(n.get("source"), fault.New("%s is a helmRepository, which holds only charts", k.Source.Name).
			Fix("name a git or oci source"))
	}

	k.Kustomization = x.kustomization(n.get("kustomization"))
	spec := &k.Kustomization
	spec.Path = n.get("path").text()
	for _, name := range n.get("images").keys() {
		image := kustomize.Image{Name: name}
		x.decode(n.get("images", name), &image)
		spec.Images = append(spec.Images, image)
	}
	for _, name := range n.get("patches").keys() {
		spec.Patches = append(spec.Patches, x.patch(n.get("patches", name)))
	}
	if substitute := n.get("substitute"); len(substitute.fields()) > 0 {
		spec.PostBuild = cmp.Or(spec.PostBuild, &kustomizev1.PostBuild{})
		x.decode(substitute, &spec.PostBuild.Substitute)
	}
}

func (x *resolver) kustomization(n *node) kustomizev1.KustomizationSpec {
	// Flux ignores health checks while it waits for everything.
	spec := kustomizev1.KustomizationSpec{Prune: true, Wait: len(n.get("healthChecks").items()) == 0}
	x.decode(n, &spec)
	return spec
}

func (x *resolver) patch(n *node) kustomize.Patch {
	var p kustomize.Patch
	x.decode(n.get("target"), &p.Target)
	body := n.field("patch")
	p.Patch = as[string](body)
	switch {
	case len(body.fields()) > 0, len(body.items()) > 0:
		// JSON is YAML in which no string can turn into something else.
		p.Patch = string(body.json())
	case strings.TrimSpace(p.Patch) == "":
		x.add(body, "expected a strategic merge patch, a list of JSON 6902 operations, or the text of either")
	}
	operations := strings.TrimSpace(p.Patch)
	if n.get("target") == nil && (strings.HasPrefix(operations, "[") || strings.HasPrefix(operations, "- ")) {
		x.refuse(n.field("target"), fault.New("is required for a list of operations").Fix("give at least a kind"))
	}
	return p
}
