// Package pins turns what Flux has fetched into pins, and says which have moved. It is pure.
package pins

import (
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// Head is where a reference led when it was last fetched, or why it led nowhere. Its JSON form is stored.
type Head struct {
	v1alpha1.Pin
	Problem string `json:"problem,omitempty"`
}

// Heads brings before up to date. A reference that is being fetched keeps what was known of it.
func Heads(before []Head, fetches []engine.Fetch) []Head {
	var heads []Head
	for _, s := range fetches {
		head := find(before, s.Ref)
		if !s.Pending() {
			head = Head{Of(s.Ref, s.SourceRevision), s.Problem}
		}
		if head != (Head{}) {
			heads = append(heads, head)
		}
	}
	return heads
}

// Of reads an artifact's revision, which is NAME@ALGORITHM:HASH, or lacks either half.
func Of(ref v1alpha1.FloatingRef, revision string) v1alpha1.Pin {
	name, content := revision, revision
	if i := strings.LastIndex(revision, "@"); i >= 0 {
		name = revision[:i]
		content = revision[i+1:]
	} else if ref.Range != "" {
		content = ""
	}
	if ref.Chart == "" && !ref.IsConfig() && !strings.HasPrefix(ref.URL, "oci://") {
		// A commit is written without its algorithm.
		content = content[strings.Index(content, ":")+1:]
	}
	if ref.Range != "" {
		return v1alpha1.Pin{FloatingRef: ref, Resolved: name, Digest: content}
	}
	return v1alpha1.Pin{FloatingRef: ref, Resolved: content}
}

// Has reports whether one of pins holds pin's reference to the same content. A digest that is not known is no difference.
func Has(pins []v1alpha1.Pin, pin v1alpha1.Pin) bool {
	return slices.ContainsFunc(pins, func(other v1alpha1.Pin) bool {
		known := pin.Digest != "" && other.Digest != ""
		return other.FloatingRef == pin.FloatingRef && other.Resolved == pin.Resolved && (!known || other.Digest == pin.Digest)
	})
}

// at reports whether pin has what head leads to.
func at(pin v1alpha1.Pin, head Head) bool { return Has([]v1alpha1.Pin{pin}, head.Pin) }

// Take returns pins with given in place of those that have other content, and gives the ones that have made way.
func Take(pins, given []v1alpha1.Pin) (taken, replaced []v1alpha1.Pin) {
	for _, pin := range given {
		i := index(pins, pin.FloatingRef)
		if i >= 0 && at(pins[i], Head{Pin: pin}) {
			continue
		}
		taken = append(taken, pin)
		if i >= 0 {
			replaced = append(replaced, pins[i])
		}
	}
	return append(taken, pins...), replaced
}

func index(pins []v1alpha1.Pin, ref v1alpha1.FloatingRef) int {
	return slices.IndexFunc(pins, func(pin v1alpha1.Pin) bool { return pin.FloatingRef == ref })
}

func find(heads []Head, ref v1alpha1.FloatingRef) Head {
	if i := slices.IndexFunc(heads, func(h Head) bool { return h.FloatingRef == ref }); i >= 0 {
		return heads[i]
	}
	return Head{}
}

// Complete adds a pin for each missing reference, if every one of them has been resolved.
func Complete(pins []v1alpha1.Pin, missing []v1alpha1.FloatingRef, heads []Head) ([]v1alpha1.Pin, bool) {
	pins = slices.Clone(pins)
	for _, ref := range missing {
		head := find(heads, ref)
		if head.Resolved == "" {
			return nil, false
		}
		pins = append(pins, head.Pin)
	}
	return pins, true
}

// Follow moves pins to their heads, and adds those that they lack, as an environment does by itself.
// Other content under a tag or a version is not followed: nobody expects those to move.
func Follow(pins []v1alpha1.Pin, heads []Head) []v1alpha1.Pin {
	return Refresh(pins, slices.DeleteFunc(slices.Clone(heads), func(head Head) bool {
		i := index(pins, head.FloatingRef)
		return head.Exact || i >= 0 && pins[i].Resolved == head.Resolved
	}))
}

// Refresh returns a pin for each head that is resolved, and then those of pins that have no such head.
// Of several pins for one reference, the first counts.
func Refresh(pins []v1alpha1.Pin, heads []Head) []v1alpha1.Pin {
	var followed []v1alpha1.Pin
	for _, head := range heads {
		i := index(pins, head.FloatingRef)
		switch {
		case head.Resolved == "":
		case i >= 0 && at(pins[i], head):
			followed = append(followed, pins[i])
		default:
			followed = append(followed, head.Pin)
		}
	}
	for _, pin := range pins {
		if find(heads, pin.FloatingRef).Resolved == "" {
			followed = append(followed, pin)
		}
	}
	return followed
}

// Equal compares two sets of pins, in any order.
func Equal(a, b []v1alpha1.Pin) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(pin v1alpha1.Pin) bool { return !slices.Contains(b, pin) })
}

// Statuses sets each pin beside its head, and adds the references that have no pin because they cannot be resolved.
func Statuses(pins []v1alpha1.Pin, heads []Head) []v1alpha1.PinStatus {
	statuses := make([]v1alpha1.PinStatus, 0, len(pins))
	for _, pin := range pins {
		head := find(heads, pin.FloatingRef)
		status := v1alpha1.PinStatus{Pin: pin, Message: head.Problem}
		if head.Resolved != "" && !at(pin, head) {
			status.Available, status.Message = available(pin, head)
		}
		statuses = append(statuses, status)
	}
	for _, head := range heads {
		if head.Problem != "" && index(pins, head.FloatingRef) < 0 {
			statuses = append(statuses, v1alpha1.PinStatus{Pin: head.Pin, Message: head.Problem})
		}
	}
	return statuses
}

// available says where a reference has moved to, and warns where Flux does not hold it back.
func available(pin v1alpha1.Pin, head Head) (to, warning string) {
	to = head.Resolved
	switch {
	case pin.Exact:
	case to == pin.Resolved:
		to += "@" + head.Digest
	default:
		return to, ""
	}
	switch {
	case pin.Chart != "":
		warning = "this version has other content now, and Flux cannot pin a chart of a Helm repository: its next upgrade may release that"
	case pin.ByTag:
		warning = "the commit is on no branch, so Flux reads the tag: it releases the move when source-controller next starts"
	}
	return to, warning
}

// Except leaves out the heads that lead to one of the given pins.
func Except(heads []Head, pins []v1alpha1.Pin) []Head {
	return slices.DeleteFunc(slices.Clone(heads), func(h Head) bool { return Has(pins, h.Pin) })
}

var (
	// HeadsStatus says where the tracked references lead.
	HeadsStatus = section.New[[]Head]("heads")
	// AskedStatus identifies the last refresh that Flux was asked about, by its end.
	AskedStatus = section.New[time.Time]("asked")
	// RefreshedStatus identifies the last one that is done.
	RefreshedStatus = section.New[time.Time]("refreshed")
)
