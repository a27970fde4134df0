package artifact

import "slices"

var clusterWide = []string{
	"APIService", "CSIDriver", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "FlowSchema", "GatewayClass", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "PersistentVolume",
	"PriorityClass", "PriorityLevelConfiguration", "RuntimeClass", "SecurityContextConstraints", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeSnapshotClass",
}

// ClusterWide reports whether kind is a common one that has no namespace. Only a cluster knows them all.
func ClusterWide(kind string) bool { return slices.Contains(clusterWide, kind) }
