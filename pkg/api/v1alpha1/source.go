package v1alpha1

// Source is a place that charts or overlays come from. It has exactly one field.
type Source struct {
	OCI            *OCISource            `json:"oci,omitempty"`
	Git            *GitSource            `json:"git,omitempty"`
	HelmRepository *HelmRepositorySource `json:"helmRepository,omitempty"`
}

// OCISource is a repository, or a folder of repositories, in an OCI registry.
type OCISource struct {
	// URL starts with oci://.
	URL       string     `json:"url,omitempty"`
	Ref       *Ref       `json:"ref,omitempty"`
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// Insecure allows plain HTTP.
	Insecure Bool `json:"insecure,omitempty"`
	// Spec takes further fields of Flux's OCIRepository.
	Spec Value `json:"spec,omitempty"`
}

// GitSource is a Git repository.
type GitSource struct {
	// URL starts with https://, http:// or ssh://.
	URL       string     `json:"url,omitempty"`
	Ref       *Ref       `json:"ref,omitempty"`
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// Spec takes further fields of Flux's GitRepository.
	Spec Value `json:"spec,omitempty"`
}

// HelmRepositorySource is a Helm repository.
type HelmRepositorySource struct {
	// URL starts with https://, http:// or oci://.
	URL       string     `json:"url,omitempty"`
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// Insecure allows plain HTTP to an oci:// URL.
	Insecure Bool `json:"insecure,omitempty"`
	// Spec takes further fields of Flux's HelmRepository.
	Spec Value `json:"spec,omitempty"`
}

// Ref picks a revision of a source. Git takes branch, tag, semver or commit
// (which may name its branch too); OCI takes tag, semver or digest.
type Ref struct {
	Branch string `json:"branch,omitempty"`
	Tag    string `json:"tag,omitempty"`
	SemVer string `json:"semver,omitempty"`
	Commit string `json:"commit,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// SecretRef names a Kubernetes Secret.
type SecretRef struct {
	Name string `json:"name"`
}
