package model

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

var checkMark = matches(fmt.Sprintf(`^[^,\n]{1,%d}$`, sensitive.LongestMark), "a key such as csrfToken or csrf.token")

// checkUnmasked keeps a viewer's copy from overwriting the values that it hides.
func (p *parser) checkUnmasked(d Document) {
	if !bytes.Contains(d.json, []byte(sensitive.Mask)) {
		return
	}
	d.root.walk(func(n *node) {
		if strings.Contains(n.text(), sensitive.Mask) {
			n.value = p.refuse(n, fault.New("is the mask that a viewer gets in place of a secret").Fix("write the real value, or get the document with the role deployer")).value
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
