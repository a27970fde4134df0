package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

//go:generate go run ../../internal/kube/schemagen . ../../..

// The API group and version of the custom resources. Together they are [APIVersion].
const (
	Group   = "stackbridge.dev"
	Version = "v1alpha1"
)

// Finalizer keeps a custom resource until what it stands for is gone.
const Finalizer = "stackbridge.dev/finalizer"

// Annotations that give consent on a custom resource. Each new value gives it
// once, so one that stays behind in Git consents to nothing further.
const (
	// AnnotationTakeOver claims a document that is managed through the API.
	AnnotationTakeOver = "stackbridge.dev/take-over"
	// AnnotationAllowReplace lets a change uninstall a component.
	AnnotationAllowReplace = "stackbridge.dev/allow-replace"
)

// The conditions of a custom resource, as kstatus reads them. Exactly one is true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// ResourceStatus is where a custom resource stands.
type ResourceStatus struct {
	// ObservedGeneration is the generation that this status speaks of.
	ObservedGeneration int64 `json:"observedGeneration"`
	// Conditions has Ready, and while that is false, Reconciling or Stalled.
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// StackVersion is a Stack's newest version, or the one in an Environment's newest revision.
	StackVersion int `json:"stackVersion,omitempty"`
	// Revision is an Environment's newest revision.
	Revision int `json:"revision,omitempty"`
	// Namespace is where an Environment runs.
	Namespace string `json:"namespace,omitempty"`
	// Health says whether an Environment's workloads are running now.
	Health Health `json:"health,omitempty"`
	// URLs are those of an Environment's Ingresses and HTTPRoutes.
	URLs []string `json:"urls,omitempty"`
	// Promotion says what comes next from the source of an Environment that has promoteFrom, or what blocks it.
	Promotion string `json:"promotion,omitempty"`
	// Holds say who keeps an Environment suspended, and why.
	Holds []string `json:"holds,omitempty"`
	// SetAside names the fields that a rollback has undone, and that an Environment's revisions leave out.
	SetAside []string `json:"setAside,omitempty"`
	// Overrides are the values from set, promote and rollout that win over an Environment's spec.
	Overrides []ResourceOverride `json:"overrides,omitempty"`
	// OverrideCount is how many of those there are.
	OverrideCount int `json:"overrideCount,omitempty"`
	// FluxVersion is the version of Flux on a Cluster.
	FluxVersion string `json:"fluxVersion,omitempty"`

	// LastHandledTakeOver is the value of the annotation stackbridge.dev/take-over that is used up.
	LastHandledTakeOver string `json:"lastHandledTakeOver,omitempty"`
	// LastHandledAllowReplace is the value of the annotation stackbridge.dev/allow-replace that is used up.
	LastHandledAllowReplace string `json:"lastHandledAllowReplace,omitempty"`
}

// ResourceOverride is an override, as a custom resource's status shows it.
type ResourceOverride struct {
	// Field is its path below spec, such as parameters.apiTag.
	Field string `json:"field"`
	// Value is JSON, with secrets masked. A long one is cut short.
	Value string `json:"value"`
	// Cause is set, promote or rollout.
	Cause Cause `json:"cause"`
	// By is who gave the value.
	By string `json:"by"`
	// At is when they did.
	At metav1.Time `json:"at"`
	// Covers is the promoted value that an unset returns to.
	Covers string `json:"covers,omitempty"`
}
