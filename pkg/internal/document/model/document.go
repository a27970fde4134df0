package model

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Document is what all kinds have in common. It never changes, and may be shared.
type Document struct {
	// Tenant is empty for a Cluster.
	Kind, Tenant, Name string

	root *node
	json []byte
	// version is the resourceVersion of a printed copy, which is in neither root nor json.
	version *node
	// flawed marks a document with problems, which is resolved only to find more of them.
	flawed bool
}

// JSON gives the document as it is stored: with sorted keys, its tenant, and no
// other default. Parsing it gives an equal document.
func (d *Document) JSON() []byte { return bytes.Clone(d.json) }

// ResourceVersion gives the version that d was printed with, if any.
func (d *Document) ResourceVersion() string { return d.version.text() }

// VersionProblem makes a problem at the resource version, which d must have.
func (d *Document) VersionProblem(message string) v1alpha1.Problem {
	return d.version.problem(errors.New(message))
}

// WithResourceVersion writes a version, if there is one, into a document in the stored form.
func WithResourceVersion(document []byte, version string) []byte {
	if version == "" {
		return document
	}
	return plain.Encode(plain.With(plain.Decode(document), []string{"metadata", "resourceVersion"}, version))
}

// Digest is equal for documents that differ only in how they are written.
func (d *Document) Digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(d.json)) }

// Problem makes a problem at a field such as "spec.stack". It has the position
// of that field, or of the nearest one above it that is written.
func (d *Document) Problem(field, format string, args ...any) v1alpha1.Problem {
	at := d.root
	d.root.walk(func(n *node) {
		if rest, ok := strings.CutPrefix(field, n.path()); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			at = n
		}
	})
	p := at.problem(fmt.Errorf(format, args...))
	p.Field = field
	return p
}

func (d *Document) spec() *node { return d.root.get("spec") }

// documentKey is what no two documents share.
type documentKey struct{ kind, tenant, name string }

func (d *Document) key() documentKey { return documentKey{d.Kind, d.Tenant, d.Name} }

var checkMark = matches(fmt.Sprintf(`^[^,\n]{1,%d}$`, sensitive.LongestMark), "a key such as csrfToken or csrf.token")

// checkUnmasked keeps a viewer's copy from overwriting the values that it hides.
func (p *parser) checkUnmasked(d Document) {
	if !bytes.Contains(d.json, []byte(sensitive.Mask)) {
		return
	}
	d.root.walk(func(n *node) {
		if strings.Contains(n.text(), sensitive.Mask) {
			n.value = p.refuse(n, fault.New("is the mask that a viewer gets in place of a secret").
				Fix("write the real value, or get the document with the role deployer")).value
		}
	})
}

// ProblemAt makes a problem at the field in which a secret is written, if the documents have one.
// A field that goes by the given key wins, and then one that holds nothing else.
func ProblemAt(secret, key, message string, documents ...*Document) (v1alpha1.Problem, bool) {
	var best *node
	most := 0
	for _, d := range documents {
		d.spec().walk(func(n *node) {
			if !strings.Contains(n.text(), secret) {
				return
			}
			fit := 1
			if n.text() == secret {
				fit++
			}
			if n.key == key || n.parent.key == key || n.parent.get("name").text() == key {
				fit += 2
			}
			if fit > most {
				best = n
				most = fit
			}
		})
	}
	if best == nil {
		return v1alpha1.Problem{}, false
	}
	return best.problem(errors.New(message)), true
}
