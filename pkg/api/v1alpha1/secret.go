package v1alpha1

import "time"

// Secret makes a Kubernetes Secret in the environment's namespace. It has exactly
// one of CopyFrom, Generate and External. Its output is name.
type Secret struct {
	// CopyFrom copies a Secret from a namespace that the Cluster grants, and keeps the copy in step.
	CopyFrom *SecretOrigin `json:"copyFrom,omitempty"`
	// Generate makes a random value for each key, once.
	Generate map[string]*GeneratedValue `json:"generate,omitempty"`
	// External takes the values from a store.
	External *ExternalValues `json:"external,omitempty"`
	// Name defaults to the component's.
	Name string `json:"name,omitempty"`
	// Type defaults to Opaque. A copy has its original's.
	Type string `json:"type,omitempty"`
}

// SecretOrigin names a Secret on the environment's cluster.
type SecretOrigin struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// GeneratedValue is a random string of letters and digits.
type GeneratedValue struct {
	// Length defaults to 32. It does not change a value that has been made.
	Length Int `json:"length,omitempty"`
	// Version defaults to 1. Raising it makes a new value, and lowering it does nothing.
	Version Int `json:"version,omitempty"`
}

// ExternalValues are kept in a store.
type ExternalValues struct {
	// Store names a ClusterSecretStore that the Cluster grants. Without it,
	// the values are those that "stackbridge secret set" keeps for the environment.
	Store string `json:"store,omitempty"`
	// Data says where each key of the Secret comes from.
	Data map[string]*ExternalValue `json:"data,omitempty"`
	// RefreshInterval is how often the store is read. It defaults to 1h.
	RefreshInterval Duration `json:"refreshInterval,omitempty"`
}

// ExternalValue is one value in a store.
type ExternalValue struct {
	// Key is its name there. It defaults to the key in the Secret.
	Key string `json:"key,omitempty"`
	// Property picks a field of a value that is JSON. It needs a Store.
	Property string `json:"property,omitempty"`
}

// SecretGrant lets tenants read secrets that are not their own.
type SecretGrant struct {
	// Tenants get the grant. "*" is all of them.
	Tenants []string `json:"tenants"`
	// Namespaces are those whose Secrets they may copy.
	Namespaces []string `json:"namespaces,omitempty"`
	// Stores are the ClusterSecretStores in which they may read below KeyPrefixes.
	Stores []string `json:"stores,omitempty"`
	// KeyPrefixes are folders: /shop covers /shop/db, and not /shopping. "*" is every key.
	KeyPrefixes []string `json:"keyPrefixes,omitempty"`
}

// StoredSecret is a value that "stackbridge secret set" keeps. The value itself is never returned.
type StoredSecret struct {
	Name string `json:"name"`
	// Location is a parameter's path, or a Secret. It is empty if a component reads the value, and it is not set.
	Location string `json:"location,omitempty"`
	// ReadBy names the components that read it.
	ReadBy []string `json:"readBy,omitempty"`
	// UpdatedAt is zero where the store does not report it.
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

// MaxSecretBytes limits the value of a [StoredSecret]. It is Parameter Store's limit, and holds in Kubernetes too.
const MaxSecretBytes = 4096
