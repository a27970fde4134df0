package why

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// longestMessage is in characters.
const longestMessage = 1000

// finding is a chain of evidence. Its reason is empty if that ends without a cause.
type finding struct {
	reason        v1alpha1.Reason
	summary, next string
	evidence      []v1alpha1.Evidence
}

// known starts at a problem that was typed where it was found.
func known(p engine.Problem) finding {
	return finding{reason: p.Reason, summary: p.Summary, next: p.Remedy}
}

// from returns f as reached through an object.
func (f finding) from(object, message string) finding {
	if runes := []rune(message); len(runes) > longestMessage {
		// The root of an error is at its end.
		message = string(runes[:longestMessage/2]) + " … " + string(runes[len(runes)-longestMessage/2:])
	}
	f.evidence = append([]v1alpha1.Evidence{{Object: object, Message: message}}, f.evidence...)
	return f
}

// fromEvent returns f as reached through e, which may be nil.
func (f finding) fromEvent(e *corev1.Event) finding {
	if e == nil {
		return f
	}
	return f.from("Event "+e.Reason, e.Message)
}

// best returns the first finding with a cause, or else the first with evidence.
func best(candidates ...finding) finding {
	if i := slices.IndexFunc(candidates, func(f finding) bool { return f.reason != "" }); i >= 0 {
		return candidates[i]
	}
	if i := slices.IndexFunc(candidates, func(f finding) bool { return len(f.evidence) > 0 }); i >= 0 {
		return candidates[i]
	}
	return finding{}
}
