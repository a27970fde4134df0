// Package model reads, merges, evaluates and checks documents.
//
// [Parse] turns each document into a tree of nodes that remember where they
// were written, and holds it to a shape made from the API's and Flux's Go
// types. [Resolve] merges such trees, evaluates their expressions, holds the
// result to the same shapes, and only then decodes it.
//
// A node that has been reported is marked broken, and nothing more is said of
// it or of what depends on it. So the work goes on after a problem, and each
// fault is listed once.
package model

import "time"

// DefaultTimeout is an environment's timeout where neither it nor the server has one.
const DefaultTimeout = 15 * time.Minute

// MaxInputBytes limits all the files of one [Parse] together.
const MaxInputBytes = 8 << 20

const (
	// maxWrittenBytes limits a document as written, and maxStoredBytes as JSON.
	maxWrittenBytes = 2 << 20
	maxStoredBytes  = 1 << 20
	// maxValues limits one Parse, with aliases expanded.
	maxValues    = 500_000
	maxDepth     = 64
	maxDigits    = 400
	maxEntries   = 500 // components, sources, templates or parameters
	maxReadChain = 1000
	maxProblems  = 100
	// maxSchemaValues limits the parameters of one Parse, maxPatternCost one
	// schema, and maxSchemaWork the size of a schema times that of a value.
	maxPatternCost  = 10_000
	maxSchemaValues = 10_000
	maxSchemaWork   = 1_000_000
)
