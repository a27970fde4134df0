package v1alpha1

// Contents are what a component runs, as seen in the cluster.
type Contents struct {
	// Objects are those of Flux's inventory, and those that stackbridge makes for the component itself.
	Objects []Object `json:"objects,omitempty"`
	// Hooks are the Jobs that Helm runs around a release, for as long as they exist.
	Hooks []Object `json:"hooks,omitempty"`
	// Claims are those among Objects, those of its StatefulSets, and those that one of its objects owns.
	Claims []VolumeClaim `json:"claims,omitempty"`
	Images []string      `json:"images,omitempty"`
	Hosts  []string      `json:"hosts,omitempty"`
}

// Object names an object in a cluster. One that is cluster-scoped has no Namespace.
type Object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String gives KIND/NAME.
func (o Object) String() string { return o.Kind + "/" + o.Name }

// VolumeClaim is a PersistentVolumeClaim.
type VolumeClaim struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	// Component is the one that has it, or had it last. It is empty if that is not known.
	Component string `json:"component,omitempty"`
	// Owner is the object that takes the claim along when it is deleted.
	Owner Object `json:"owner,omitzero"`
	// Stays is set if uninstalling the component leaves the claim, as it does most of a StatefulSet's.
	Stays bool `json:"stays,omitempty"`
}

// UnusedClaim is a claim that a component has left, and that nothing uses.
type UnusedClaim struct {
	VolumeClaim
	// DeleteWith is the command that deletes it.
	DeleteWith string `json:"deleteWith"`
}

// Deletion is what deleting an environment would do now.
type Deletion struct {
	// Claims would be deleted with it.
	Claims []VolumeClaim `json:"claims,omitempty"`
	// Unseen is set if the cluster did not say which claims there are.
	Unseen bool `json:"unseen,omitempty"`
}
