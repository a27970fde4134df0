// Package v1alpha1 holds the documents that users write (Stack, Environment
// and Cluster) and the replies of the REST API.
//
// Except for map keys, extends, source and dependsOn, every value of a source,
// a component or a namespace may be an expression in ${{ }}. Fields that are
// not strings therefore use [Bool], [Duration] or [Value].
package v1alpha1

// APIVersion is the apiVersion of every document.
const APIVersion = "stackbridge.dev/v1alpha1"

// The kinds of document.
const (
	KindStack       = "Stack"
	KindEnvironment = "Environment"
	KindCluster     = "Cluster"
)

const (
	// DefaultTenant owns the documents that name no metadata.namespace.
	DefaultTenant = "default"
	// LocalCluster is the cluster that the server itself runs in.
	LocalCluster = "local"
)

// HeaderResourceVersion is the header in which a document's version comes. Written into the document as
// metadata.resourceVersion, it makes an apply fail if the document has changed since.
const HeaderResourceVersion = "Stackbridge-Resource-Version"

// The headers that come with a past Environment: the number of its revision, and the version of the Stack in that.
const (
	HeaderRevision     = "Stackbridge-Revision"
	HeaderStackVersion = "Stackbridge-Stack-Version"
)

// Labels and annotations on every rendered object.
const (
	LabelTenant      = "stackbridge.dev/tenant"
	LabelStack       = "stackbridge.dev/stack"
	LabelEnvironment = "stackbridge.dev/environment"
	LabelComponent   = "stackbridge.dev/component"
	AnnotationDigest = "stackbridge.dev/digest"
)
