package aside

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

// Promotion is what was tested, on its way into an environment that has something set aside.
type Promotion struct {
	Cargo v1alpha1.Cargo
	// Unedited are the fields that the promoted values leave as they were undone.
	Unedited Fields
	// Corrected lists the revisions whose changes it corrects through a parameter that only they read.
	Corrected []int
	// Running has the values with which the promoted parameters run.
	Running map[string]v1alpha1.Value
}

// Promoted returns s after p. A promotion that corrects a change asks for all of it that it carries.
// lacking is what it carries of other changes, and doubtful the parameters that may be the fault of a corrected one.
func (s State) Promoted(p Promotion) (_ State, lacking, doubtful Fields) {
	// What was rejected has done no harm, and meets the gate again.
	corrected := slices.Concat(s.Fields.except(p.Unedited).suspects(), p.Corrected, s.Fields.Rejected().Revisions())
	carried := p.Unedited.neededBy(p.Cargo)
	lacking = carried.NotFrom(corrected...)
	doubtful = carried.except(lacking).where(p.changesUnchecked)
	lacking = append(lacking, p.Unedited.where(func(f Field) bool {
		return f.Kind == v1alpha1.SetAsidePin && !f.Innocent && !f.Rejected && includesPin(p.Cargo, f.Pin)
	})...)
	return s.edited(carried.except(lacking)), lacking, doubtful
}

// changesUnchecked reports whether f is a parameter that p would change, and of which nobody knows whether it was at fault.
func (p Promotion) changesUnchecked(f Field) bool {
	name, ok := f.parameter()
	return ok && !f.Checked && !f.Rejected && !bytes.Equal(p.Cargo.Parameters[name], p.Running[name])
}

// WithCargo returns s as if all that a promotion needs had been edited. Unlike Promoted, it does not ask whether that may come back.
func (s State) WithCargo(promoted v1alpha1.Cargo) State { return s.edited(s.Fields.neededBy(promoted)) }

// neededBy gives the fields that a promotion needs: the Stack if it carries a version, its parameters, and what its components read.
func (fields Fields) neededBy(promoted v1alpha1.Cargo) Fields {
	var needed Fields
	if promoted.StackVersion != 0 {
		needed = Fields{stackVersion, {Kind: v1alpha1.SetAsideStack}}
	}
	for name := range promoted.Parameters {
		needed = append(needed, specField("parameters", name))
	}
	for name, c := range promoted.Components {
		needed = append(needed, specField("components", name, "enabled"))
		for _, key := range []string{"source", "chart", "version", "ref"} {
			needed = append(needed, specField("components", name, c.Type, key))
		}
		for image := range c.Images {
			needed = append(needed, specField("components", name, c.Type, "images", image, "newTag"))
			needed = append(needed, specField("components", name, c.Type, "images", image, "digest"))
		}
	}
	return fields.where(func(f Field) bool { return slices.ContainsFunc(needed, f.overlaps) })
}

// includesPin reports whether what is promoted has what pin stood for. It names a commit or a version in place of a branch or a range.
func includesPin(promoted v1alpha1.Cargo, pin v1alpha1.Pin) bool {
	if pins.Has(promoted.Pins, pin) {
		return true
	}
	pushedAgain := func(tested v1alpha1.Pin) bool {
		return tested.URL == pin.URL && tested.Chart == pin.Chart && tested.Tag == pin.Resolved && tested.Resolved != pin.Digest
	}
	if pin.Digest != "" && slices.ContainsFunc(promoted.Pins, pushedAgain) {
		return false
	}
	for _, c := range promoted.Components {
		// Two charts may well have one version.
		otherChart := c.Source != "git" && c.Chart != "" && c.Chart != path.Base(cmp.Or(pin.Chart, pin.URL))
		names := []string{c.Version, strings.ReplaceAll(c.Version, "+", "_"), c.Ref.Commit, c.Ref.Digest, c.Ref.Tag}
		if !otherChart && slices.Contains(names, pin.Resolved) {
			return true
		}
	}
	return false
}

// parameter names the one whose value f is, or is a part of.
func (f Field) parameter() (name string, ok bool) {
	if len(f.Path) < 3 || !f.overlaps(specField("parameters")) {
		return "", false
	}
	return f.Path[2], true
}

// Parameters gives those in which d differs from other, except for the ones that are set aside.
func (d Documents) Parameters(other Documents, setAside Fields) Fields {
	return differences(d.parse(), other.parse()).except(setAside).where(func(f Field) bool {
		_, ok := f.parameter()
		return ok
	})
}

// NotFrom gives the fields that none of the given revisions has brought.
func (fields Fields) NotFrom(revisions ...int) Fields {
	return fields.where(func(f Field) bool { return !slices.Contains(revisions, f.Revision) })
}
