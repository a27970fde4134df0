package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

func (s *stage) kustomization(o *Object) (*component, *obstacle) {
	var spec kustomizev1.KustomizationSpec
	if blocked := s.decodeConsumer(o, &spec); blocked != nil {
		return nil, blocked
	}
	c := &component{from: o, typ: typeKustomize, retain: outlives(spec)}
	ref := key{spec.SourceRef.Kind, cmp.Or(spec.SourceRef.Namespace, o.Namespace), spec.SourceRef.Name}
	repository, blocked := s.lookUp(o, "spec.sourceRef", ref, sourcev1.GitRepositoryKind, sourcev1.OCIRepositoryKind)
	if blocked == nil {
		blocked = s.readFrom(c, repository)
	}
	if blocked != nil {
		return nil, blocked
	}
	if spec.Timeout != nil {
		c.timeout = spec.Timeout.Duration
	}
	if spec.Decryption != nil && spec.Decryption.ServiceAccountName != "" {
		s.drop(o, "spec.decryption.serviceAccountName",
			"stackbridge owns service accounts; give the key in decryption.secretRef, or let Flux's own identity decrypt")
	}
	if len(o.inventory()) == 0 {
		s.warn(o, "",
			"has no inventory, so it is taken to deploy to %s alone; remove the component if it applies HelmReleases or Kustomizations, "+
				"and set access: cluster if it has cluster-scoped ones", s.namespace)
	}

	own := fluxFields(spec, "decryption.serviceAccountName", "deletionPolicy", "dependsOn", "images", "patches", "path",
		"postBuild.substitute", "prune", "serviceAccountName", "sourceRef", "suspend", "targetNamespace", "timeout", "wait")
	// These two have other defaults than in Flux.
	if !spec.Prune {
		own["prune"] = false
	}
	if spec.Wait != (len(spec.HealthChecks) == 0) {
		own["wait"] = spec.Wait
	}
	c.body = fields{}.set("path", spec.Path).set("kustomization", own).
		set("patches", patches(spec.Patches)).set("images", s.images(o, spec.Images))
	if spec.PostBuild != nil {
		c.body.set("substitute", spec.PostBuild.Substitute)
	}
	c.refer(o, own, "postBuild.substituteFrom")
	c.refer(o, own, "decryption.secretRef")
	return c, nil
}

// outlives says whether Flux leaves the workloads when the Kustomization is deleted.
func outlives(spec kustomizev1.KustomizationSpec) bool {
	policy := cmp.Or(spec.DeletionPolicy, kustomizev1.DeletionPolicyMirrorPrune)
	return policy == kustomizev1.DeletionPolicyOrphan || policy == kustomizev1.DeletionPolicyMirrorPrune && !spec.Prune
}

var patchKind = regexp.MustCompile(`(?m)^kind: *(\w+)`)

// patches numbers their names, because they are applied in the order of those.
func patches(all []kustomize.Patch) fields {
	named := fields{}
	for i, patch := range all {
		kind := "patch"
		if match := patchKind.FindStringSubmatch(patch.Patch); patch.Target != nil && patch.Target.Kind != "" {
			kind = patch.Target.Kind
		} else if match != nil {
			kind = match[1]
		}
		named[draft.Legal(fmt.Sprintf("%0*d-%s", max(2, len(strconv.Itoa(len(all)))), i+1, kind))] = tree(patch)
	}
	return named
}

// images keeps the last entry for a name, as Flux does.
func (s *stage) images(o *Object, all []kustomize.Image) fields {
	named := fields{}
	for i, image := range all {
		named[image.Name] = fluxFields(image, "name")
		if image.NewName != image.Name &&
			slices.ContainsFunc(all, func(other kustomize.Image) bool { return other.Name == image.NewName }) {
			s.warn(o, fmt.Sprintf("spec.images[%d].newName", i),
				"is changed again by another entry, and entries will apply in the order of their names; join the two")
		}
	}
	return named
}
