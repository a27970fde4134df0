package model

import (
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/cfn"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Resolved is an environment with everything merged, evaluated and checked.
// Rendering it cannot fail on anything that a user wrote.
//
// Its JSON leaves out what is unset, so that [Keeps] sees only what was asked for.
type Resolved struct {
	Tenant, Stack, Name string
	Access              v1alpha1.Access
	// Role is the ClusterRole that Flux gets in the namespace.
	Role      string
	Namespace Namespace
	// Shard is empty for Flux's main controllers.
	Shard string `json:",omitzero"`
	// Requires names the environments to wait for.
	Requires []string `json:",omitzero"`
	// FailAfter is zero where only the deadline fails a revision. Like the timeout, it is no change of what runs.
	FailAfter time.Duration `json:"-"`
	// ArtifactURL and ArtifactCA are the Cluster's, if a component is served from there.
	ArtifactURL, ArtifactCA string `json:",omitzero"`
	// Components holds the enabled ones: dependencies first, otherwise by name.
	Components []Component
	// Retained names the disabled components whose deletionPolicy is retain.
	Retained []string
	// Unanswerable has the metric checks that the Cluster does not provide for. They refuse all but a way back.
	Unanswerable Problems `json:"-"`
	// Lendable follows from the rest.
	Lendable Lendable `json:"-"`
}

// Namespace is the environment's namespace and its policy.
type Namespace struct {
	Name                string
	Labels, Annotations map[string]string       `json:",omitzero"`
	Quota               corev1.ResourceList     `json:",omitzero"`
	Limits              []corev1.LimitRangeItem `json:",omitzero"`
	// PodSecurity is the least level to enforce. It is empty where Labels decide.
	PodSecurity Level `json:",omitzero"`
}

// Component is an enabled one. Of its last group of fields, it has the one that its Type resolves to.
// One that is Borrowed has no Type and none of those, or a Secret that is a copy.
type Component struct {
	Name string
	Type Type `json:"-"`
	// DependsOn is sorted, and already passes through disabled components.
	DependsOn []string `json:",omitzero"`
	// Timeout is zero where the component has none of its own.
	Timeout time.Duration `json:",omitzero"`
	Retain  bool          `json:",omitzero"`
	// NoWait is set by wait: false.
	NoWait bool `json:",omitzero"`
	// TargetNamespace is empty for the environment's own.
	TargetNamespace string    `json:",omitzero"`
	Services        []string  `json:",omitzero"`
	Borrowed        *Borrowed `json:",omitzero"`
	// Logins are the secret components that its source needs.
	Logins []string `json:",omitzero"`

	Helm         *Helm         `json:",omitzero"`
	Kustomize    *Kustomize    `json:",omitzero"`
	Manifests    *Manifests    `json:",omitzero"`
	SpringConfig *SpringConfig `json:",omitzero"`
	Secret       *Secret       `json:",omitzero"`
	AWS          *cfn.Stack    `json:",omitzero"`
	Check        *Check        `json:",omitzero"`
}

// Source is the spec of the Flux source that one component reads, with every
// field that the user gave and no default. Exactly one spec is set.
type Source struct {
	// Name is the source's name in the Stack.
	Name string
	// OCI has, for a chart, the chart's own URL, and its version as the reference.
	OCI            *sourcev1.OCIRepositorySpec  `json:",omitzero"`
	Git            *sourcev1.GitRepositorySpec  `json:",omitzero"`
	HelmRepository *sourcev1.HelmRepositorySpec `json:",omitzero"`
}

// Helm is a chart to release.
type Helm struct {
	Source Source
	// Chart, Version and ValuesFiles are set for Git and Helm repositories only.
	Chart, Version string   `json:",omitzero"`
	ValuesFiles    []string `json:",omitzero"`
	// Release has the user's Flux fields, values and releaseName, and no default.
	Release helmv2.HelmReleaseSpec
}

// Kustomize is a folder to apply.
type Kustomize struct {
	Source Source
	// Kustomization has the user's Flux fields, path, images, patches and
	// substitutions. Prune is true unless the user said otherwise, and so is
	// Wait unless there are health checks; nothing else has a default.
	Kustomization kustomizev1.KustomizationSpec
}

// Renames gives the new name of each image to which c's Kustomization gives one.
func (c Component) Renames() map[string]string {
	names := map[string]string{}
	if c.Kustomize != nil {
		for _, image := range c.Kustomize.Kustomization.Images {
			names[image.Name] = image.NewName
		}
	}
	return names
}

// ReadsObjects reports whether c takes values or variables from a ConfigMap or a Secret.
func (c Component) ReadsObjects() bool {
	switch {
	case c.Helm != nil:
		return len(c.Helm.Release.ValuesFrom) > 0
	case c.Kustomize != nil && c.Kustomize.Kustomization.PostBuild != nil:
		return len(c.Kustomize.Kustomization.PostBuild.SubstituteFrom) > 0
	}
	return false
}

// Texts lists every string in a component's settings.
func (r *Resolved) Texts(component string) (texts []string) {
	if i := slices.IndexFunc(r.Components, func(c Component) bool { return c.Name == component }); i >= 0 {
		plain.Texts("", plain.Of(r.Components[i]), func(_, text string) { texts = append(texts, text) })
	}
	return texts
}
