package model

import "fmt"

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
	tooLong = fmt.Sprintf("a document or List is longer than %d MiB; split it", maxWrittenBytes>>20)
	tooDeep = fmt.Sprintf("nested deeper than %d levels; flatten it, and let no alias hold itself", maxDepth)
	tooMany = fmt.Sprintf("with aliases expanded, the input has more than %d values or %d MiB; use templates, or apply fewer documents at once",
		maxValues, 2*MaxInputBytes>>20)
)
