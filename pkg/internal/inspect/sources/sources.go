// Package sources has Flux fetch a source for a diff, and downloads its artifact.
package sources
