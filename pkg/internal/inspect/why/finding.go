package why

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// longestMessage is in characters.
const longestMessage = 1000

// certainty says how far a cause is a fault.
type certainty int

const (
	// sure is one whenever it is seen.
	sure certainty = iota
	// mayPass is also seen for a while in a sound release, as a probe that has yet to succeed is. Beside a failure it is noise.
	mayPass
	// ifLate is work under way. It is a fault only once that has run out of time.
	ifLate
)

// finding is a chain of evidence. Its reason is empty if that ends without a cause.
// Summary and next can have placeholders, such as $pod. Whoever knows a value fills it in on the way back up the chain.
type finding struct {
	reason        v1alpha1.Reason
	summary, next string
	certainty     certainty
	evidence      []v1alpha1.Evidence
	container     *v1alpha1.ContainerRef
	pod           string
}

// known starts at a problem that was typed where it was found.
func known(p engine.Problem) finding {
	f := finding{reason: p.Reason, summary: p.Summary, next: p.Remedy}
	if p.IfLate {
		f.certainty = ifLate
	}
	return f
}

// fill takes placeholders, each followed by its value.
func (f finding) fill(pairs ...string) finding {
	replacer := strings.NewReplacer(pairs...)
	f.summary = replacer.Replace(f.summary)
	f.next = replacer.Replace(f.next)
	return f
}

func (f finding) only(c certainty) finding {
	f.certainty = c
	return f
}

// quotation matches what can hold a Secret's value: a variable that runc refuses, what a lifecycle hook has printed,
// and a command that is more than a path, in which the kubelet has expanded variables.
var quotation = regexp.MustCompile(`(?s)(invalid environment variable|lifecycle hook .*? exited with \d+).*|(exec: "[\w./-]*)[^\w./"-].*`)

// from returns f as reached through an object.
func (f finding) from(object, message string) finding {
	message = quotation.ReplaceAllString(message, "$1$2 …")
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

// rank is lowest for the finding that says most.
func (f finding) rank() int {
	switch {
	case f.reason != "":
		return int(f.certainty)
	case len(f.evidence) > 0:
		return int(ifLate) + 1
	}
	return int(ifLate) + 2
}

// best returns the first of the findings that say most.
func best(candidates ...finding) finding {
	return slices.MinFunc(append(candidates, finding{}), func(a, b finding) int { return cmp.Compare(a.rank(), b.rank()) })
}
