package model

import "github.com/stackbridge/stackbridge/pkg/internal/lib/fault"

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

var (
	errTooLong = fault.New("a document or List is longer than %d MiB", maxWrittenBytes>>20).Fix("split it")
	errTooDeep = fault.New("nested deeper than %d levels", maxDepth).Fix("flatten it, and let no alias hold itself")
	errTooMany = fault.New("with aliases expanded, the input has more than %d values or %d MiB", maxValues, 2*MaxInputBytes>>20).
			Fix("use templates, or apply fewer documents at once")
)
