// Package renderer renders charts and overlays as Flux would. It does so in child processes, which have limits and no credentials.
package renderer

import (
	"context"
	"encoding/json"
)

// Job is one HelmRelease or Kustomization to render.
type Job struct {
	// Release is that object, as a plan has it.
	Release  json.RawMessage
	Artifact Artifact
	Cluster  Capabilities
	// Revision is the Helm release's. Any above 1 is an upgrade.
	Revision int
	// Again moves the clock and skips the cache, so that whatever varies comes out otherwise.
	Again bool
}

// Artifact is what a Flux source has fetched.
type Artifact struct {
	// Digest is that of Data, and Revision is the source's word for it.
	Digest, Revision string
	Data             []byte
}

// Capabilities are what a chart may know of a cluster.
type Capabilities struct {
	// Version, Major and Minor are those of the API server.
	Version, Major, Minor string
	// APIs has each GROUP/VERSION and GROUP/VERSION/KIND.
	APIs []string
}

// Query asks for one object, or for a list if Name is empty.
type Query struct{ APIVersion, Kind, Namespace, Name string }

// Reader answers for lookup, valuesFrom and substituteFrom. It gives nil for an object that is not there.
type Reader func(context.Context, Query) (json.RawMessage, error)
