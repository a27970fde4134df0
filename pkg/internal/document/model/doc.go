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
