// Package draft writes documents from what others have written, for import and convert. It is pure.
package draft

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Document encodes one whose metadata and spec hold only plain values.
func Document(kind string, metadata, spec map[string]any) json.RawMessage {
	data, _ := json.Marshal(map[string]any{"apiVersion": v1alpha1.APIVersion, "kind": kind, "metadata": metadata, "spec": spec})
	return data
}

// Literal keeps text from being read as an expression.
func Literal(text string) string { return strings.ReplaceAll(text, "${{", "$${{") }

// Resolve checks documents as validate does. A problem does not say for which Environment it was found, as the user has seen none yet.
func Resolve(tenant string, documents ...json.RawMessage) ([]*model.Resolved, model.Problems) {
	var files []model.File
	for _, document := range documents {
		files = append(files, model.File{Data: document})
	}
	bundle, problems := model.Parse(tenant, files...)
	environments, unresolved := bundle.Resolve(model.DefaultTimeout)
	problems = append(problems, unresolved...)
	for i, p := range problems {
		if p.Environment != "" {
			problems[i].Message = fault.Join(p.Fault, p.Remedy)
		}
	}
	return environments, problems
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Legal leaves only letters, digits and single inner dashes. Kubernetes' names may hold dots and double dashes.
func Legal(name string) string {
	return strings.Trim(separators.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// Names are those that are taken.
type Names map[string]bool

// Take gives the first of the wanted names that is free, or else numbers the last. The name is legal, and short enough.
func (n Names) Take(wanted ...string) string {
	const most = 63
	for i := 0; ; i++ {
		name, suffix := Legal(wanted[min(i, len(wanted)-1)]), ""
		if i >= len(wanted) {
			suffix = fmt.Sprint("-", i-len(wanted)+2)
		}
		name = strings.TrimRight(name[:min(len(name), most-len(suffix))], "-") + suffix
		if !n[name] {
			n[name] = true
			return name
		}
	}
}
