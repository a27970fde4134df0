package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Cluster is a Kubernetes cluster that runs Flux. It belongs to no tenant.
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ClusterSpec `json:"spec"`
}

// ClusterSpec says how a cluster is reached, and who may do what there.
type ClusterSpec struct {
	// KubeconfigSecretRef names a Secret in the server's namespace, whose key
	// "value" or "value.yaml" is a kubeconfig. Without it, this is the server's own cluster.
	KubeconfigSecretRef *SecretRef `json:"kubeconfigSecretRef,omitempty"`
	// Git delivers through a branch. Without it, objects are applied directly.
	Git *GitDelivery `json:"git,omitempty"`
	// Parameters are free values, read as cluster.params.
	Parameters map[string]Value `json:"parameters,omitempty"`
	// Tenants may deploy here. "*" is all of them.
	Tenants []string `json:"tenants,omitempty"`
	// PrivilegedTenants may use access: cluster, a source's provider and any Pod
	// Security level. "*" is all of them.
	PrivilegedTenants []string `json:"privilegedTenants,omitempty"`
	// Namespace is merged over that of each environment.
	Namespace *Namespace `json:"namespace,omitempty"`
	// NamespaceRole is the ClusterRole that Flux gets in each environment's
	// namespace. It defaults to "stackbridge-deployer".
	NamespaceRole string `json:"namespaceRole,omitempty"`
	// MaxInFlightPerTenant caps the unfinished releases of each tenant, because each
	// holds one of Flux's workers. Further ones wait for their turn. 0 is no cap.
	MaxInFlightPerTenant int `json:"maxInFlightPerTenant,omitempty"`
	// Shard is the sharding.fluxcd.io/key of the Flux objects of each tenant that Shards
	// does not list. Without it they have none, and go to Flux's main controllers.
	Shard string `json:"shard,omitempty"`
	// Shards gives tenants other shards, or a choice. The first entry that lists a tenant holds.
	Shards []ShardGrant `json:"shards,omitempty"`
	// Secrets says which secrets of others each tenant may read. Without it, none.
	Secrets []SecretGrant `json:"secrets,omitempty"`
	// ClusterDomain ends the names of Services. It defaults to "cluster.local".
	ClusterDomain string `json:"clusterDomain,omitempty"`
	// ArtifactURL is where this cluster's Flux reaches stackbridge, to pull the objects of manifests
	// and springConfig components. For the Cluster "local" it defaults to the server's setting.
	ArtifactURL string `json:"artifactURL,omitempty"`
	// ArtifactCA holds the PEM certificates that Flux trusts at ArtifactURL, if that has none from a public authority.
	ArtifactCA string `json:"artifactCA,omitempty"`
	// ConfigServers says which config servers each tenant may name. Without it, none.
	ConfigServers []ConfigServerGrant `json:"configServers,omitempty"`
	// AWS allows aws components.
	AWS *ClusterAWS `json:"aws,omitempty"`
	// Prometheus allows metric checks.
	Prometheus *Prometheus `json:"prometheus,omitempty"`
}

// ShardGrant lists the shards of Flux on which some tenants' environments run.
type ShardGrant struct {
	// Tenants holds names, or "*" for all.
	Tenants []string `json:"tenants"`
	// Names starts with the default. The empty name stands for Flux's main controllers.
	Names []string `json:"names"`
}

// GitDelivery is the place in a Flux state repository that stackbridge writes to.
type GitDelivery struct {
	// URL starts with ssh://, https:// or http://.
	URL string `json:"url"`
	// Branch defaults to cluster-NAME.
	Branch string `json:"branch,omitempty"`
	// Path is the only folder that is written. It defaults to ./stackbridge.
	Path string `json:"path,omitempty"`
	// SecretRef names a Secret in the server's namespace, with Flux's key names, that may push.
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// SourceRef is the cluster's GitRepository that reads this branch. It
	// defaults to flux-system in flux-system.
	SourceRef *ObjectRef `json:"sourceRef,omitempty"`
	// ServiceAccountName is the account, in SourceRef's namespace, that Flux applies
	// the branch with. It is needed where Flux has a --default-service-account.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// ObjectRef names a Kubernetes object.
type ObjectRef struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}
