// Package rendered compares what charts and overlays render, and points out what matters in that. It is pure.
package rendered

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// Output is what one rendering of a HelmRelease or a Kustomization gives.
type Output struct {
	// Version is the chart's as Flux shows it, or the source's revision.
	Version string `json:"version,omitempty"`
	// Objects are as Flux would apply them, in its order. A chart's have a namespace only where its template gives one.
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
	Hooks   []*unstructured.Unstructured `json:"hooks,omitempty"`
	// CRDs are those of a chart's crds folders.
	CRDs []*unstructured.Unstructured `json:"crds,omitempty"`
	// Varies is set if a template has asked for the time or for something random.
	Varies bool `json:"varies,omitempty"`
	// Failure says why there are no objects. It can quote a secret.
	Failure string `json:"failure,omitempty"`
	// Exhausted is set if the failure is a limit on time or memory.
	Exhausted bool `json:"-"`
}

// Side is a component before or after a change. Where the component is absent it is zero,
// except for Environment and Namespace if two environments are compared.
type Side struct {
	// Release is the HelmRelease or Kustomization.
	Release json.RawMessage
	// Environment and Namespace are those of the environment that it belongs to.
	Environment v1alpha1.EnvironmentRef
	Namespace   string
	// NotSecret are the false alarms that the environment's documents name.
	NotSecret sensitive.Marks
	// Replaces is set after a change that uninstalls first.
	Replaces bool
	// FollowsFailure is set if Helm's last record is of a failure. Flux then upgrades, even to the inputs that were deployed before.
	FollowsFailure bool
	// Reinstalls is set if no install has succeeded. The next attempt is one too, and takes up the objects that are there.
	Reinstalls bool

	Output Output
	// Again is a second rendering, if Output varies.
	Again *Output
	// Secrets are those that the rendering has read. Decoyed is a rendering that has read [Decoy] of each, if there are any.
	Secrets []*unstructured.Unstructured
	Decoyed *Output
	// Public is the result of [PublicWords].
	Public map[string]bool
}

// Refusal is what the API server has said against one of the objects in a dry run.
type Refusal struct {
	Object  *unstructured.Unstructured
	Message string
}
