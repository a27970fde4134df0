package v1alpha1

// Component is one part of an application. Once merged, it has exactly one of
// Helm, Kustomize, Manifests, SpringConfig, Secret, AWS and Check.
type Component struct {
	// Extends names the template that this component is merged over.
	Extends string `json:"extends,omitempty"`
	// DependsOn names the components that must be Ready before this one is released.
	DependsOn []string `json:"dependsOn,omitzero"`
	// Enabled defaults to true. Order passes through a disabled component.
	Enabled Bool `json:"enabled,omitempty"`
	// Timeout limits the time from this component's release to its readiness.
	Timeout Duration `json:"timeout,omitempty"`
	// Wait defaults to true. With false, Ready is Flux's word alone, whatever the component's workloads and Jobs do.
	Wait Bool `json:"wait,omitempty"`
	// DeletionPolicy is "delete", the default, or "retain".
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// TargetNamespace deploys into another namespace. It needs access: cluster.
	TargetNamespace string `json:"targetNamespace,omitempty"`
	// Vars are free values, read as self.vars.
	Vars map[string]Value `json:"vars,omitempty"`
	// Outputs are values for other components, read as components.NAME.outputs.
	Outputs map[string]Value `json:"outputs,omitempty"`
	// Services lists the names of its Services. Where it is borrowed, each gets an alias.
	Services Value `json:"services,omitempty"`

	Helm         *Helm         `json:"helm,omitempty"`
	Kustomize    *Kustomize    `json:"kustomize,omitempty"`
	Manifests    *Manifests    `json:"manifests,omitempty"`
	SpringConfig *SpringConfig `json:"springConfig,omitempty"`
	Secret       *Secret       `json:"secret,omitempty"`
	AWS          *AWS          `json:"aws,omitempty"`
	Check        *Check        `json:"check,omitempty"`
}

// DeletionPolicy says what becomes of a component's workloads when it is removed.
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyDelete DeletionPolicy = "delete"
	DeletionPolicyRetain DeletionPolicy = "retain"
)

// Helm releases a chart.
type Helm struct {
	// Source names one of the stack's sources.
	Source string `json:"source,omitempty"`
	// Chart is the chart's name, or its path in Git. It is appended to an OCI
	// source's URL, and omitted where that URL is the chart.
	Chart string `json:"chart,omitempty"`
	// Version is a version or a range. Charts in Git have none.
	Version string `json:"version,omitempty"`
	// Ref replaces the source's whole ref.
	Ref *Ref `json:"ref,omitempty"`
	// Values are the chart's values. A null drops the chart's default.
	Values Value `json:"values,omitempty"`
	// ValuesFiles lists files of the chart that replace its values.yaml.
	ValuesFiles Value `json:"valuesFiles,omitempty"`
	// ReleaseName defaults to the component's name.
	ReleaseName string `json:"releaseName,omitempty"`
	// Release takes further fields of Flux's HelmRelease.
	Release Value `json:"release,omitempty"`
}

// Kustomize applies a folder of manifests.
type Kustomize struct {
	// Source names one of the stack's git or oci sources.
	Source string `json:"source,omitempty"`
	// Path is the folder within the source. It defaults to the root.
	Path string `json:"path,omitempty"`
	// Ref replaces the source's whole ref.
	Ref *Ref `json:"ref,omitempty"`
	// Images rewrites container images, by their old name.
	Images map[string]*Image `json:"images,omitempty"`
	// Substitute is a map of strings that fill the folder's ${variables}.
	Substitute Value `json:"substitute,omitempty"`
	// Patches are applied in the order of their names.
	Patches map[string]*Patch `json:"patches,omitempty"`
	// Kustomization takes further fields of Flux's Kustomization.
	Kustomization Value `json:"kustomization,omitempty"`
}

// Image is the replacement for a container image.
type Image struct {
	NewName string `json:"newName,omitempty"`
	NewTag  string `json:"newTag,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// Patch changes objects after they are built.
type Patch struct {
	// Target is a kustomize selector. A strategic merge patch needs none.
	Target Value `json:"target,omitempty"`
	// Patch is a strategic merge patch, a list of JSON 6902 operations, or the text of either.
	Patch Value `json:"patch,omitempty"`
}
