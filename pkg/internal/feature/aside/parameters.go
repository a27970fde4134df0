package aside

import "slices"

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

// Besides gives the fields that none of the given revisions has brought.
func (fields Fields) Besides(revisions ...int) Fields {
	return fields.where(func(f Field) bool { return !slices.Contains(revisions, f.Revision) })
}
