package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Stack describes an application once, for any number of environments.
type Stack struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              StackSpec `json:"spec"`
}

// StackSpec is the content of one version of a Stack.
type StackSpec struct {
	// Parameters holds a JSON Schema for each input. One without a default is required.
	Parameters map[string]Value `json:"parameters,omitempty"`
	// Sources are the places that charts and overlays come from.
	Sources map[string]*Source `json:"sources,omitempty"`
	// Namespace shapes the namespace of each environment.
	Namespace *Namespace `json:"namespace,omitempty"`
	// Templates are partial components, for components to extend.
	Templates map[string]*Component `json:"templates,omitempty"`
	// Components are the parts of the application.
	Components map[string]*Component `json:"components,omitempty"`
	// NotSecret lists keys whose values only look like secrets, such as "csrfToken" or "csrf.token".
	// Those values are shown to viewers, committed to Git and taken from config servers.
	NotSecret []string `json:"notSecret,omitempty"`
}

// Namespace shapes an environment's namespace.
type Namespace struct {
	// Labels is a map of strings.
	Labels Value `json:"labels,omitempty"`
	// Annotations is a map of strings.
	Annotations Value `json:"annotations,omitempty"`
	// Quota is a ResourceQuota's spec.hard.
	Quota Value `json:"quota,omitempty"`
	// Limits is a LimitRange's spec.limits.
	Limits Value `json:"limits,omitempty"`
}
