package v1alpha1

// Adoption shows what taking over an environment's namespace, and the releases that run as its components, would change.
type Adoption struct {
	Namespace string `json:"namespace"`
	// Reason says what is not the environment's now. It is empty after a takeover whose old files are still in Git.
	Reason string `json:"reason"`
	// Mark stands for the present owners. Adopting passes it back, and is refused if one has changed since.
	Mark    string         `json:"mark"`
	Changes []ObjectChange `json:"changes"`
	// Pins are those that run there, and that adopting keeps.
	Pins []Pin `json:"pins,omitempty"`

	Handovers []Handover `json:"handovers,omitempty"`
	// Obstacles forbid adopting. Each names a component, and the way out.
	Obstacles []string `json:"obstacles,omitempty"`
	// Warnings name what may restart Pods, or trouble others.
	Warnings []string `json:"warnings,omitempty"`
	// OldFiles are what Kustomizations apply of the application.
	OldFiles []OldFile `json:"oldFiles,omitempty"`
}

// ObjectChange is what would happen to one object in the cluster.
type ObjectChange struct {
	// Object is KIND/NAME.
	Object string `json:"object"`
	Action Action `json:"action"`
}

// Handover is a component's way from its old owner to the environment.
type Handover struct {
	// Component is empty for the namespace itself.
	Component string `json:"component,omitempty"`
	// From is the old owner, such as "HelmRelease flux-system/api".
	From string `json:"from"`
	// AppliedBy names the Kustomizations that still apply it.
	AppliedBy []string `json:"appliedBy,omitempty"`
	// Done is set once the component has been Ready under its new owner.
	Done bool `json:"done"`
	// Message says what becomes of the old owner, or what that waits for.
	Message string `json:"message"`
}

// OldFile is an object that a Kustomization applies from files.
type OldFile struct {
	// Object is such as "HelmRelease flux-system/api".
	Object    string `json:"object"`
	AppliedBy string `json:"appliedBy"`
	// Path is its file in Repository where Flux has recorded that, and otherwise the folder that is built.
	Repository string `json:"repository,omitempty"`
	Path       string `json:"path"`
	// Keep says why it must stay. It is empty if it can go once every handover is done.
	Keep string `json:"keep,omitempty"`
}
