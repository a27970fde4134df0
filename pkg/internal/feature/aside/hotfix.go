package aside

import "slices"

// With returns d with only the change from before to after. It has after's pins for references that d lacks.
func (d Documents) With(before, after Documents) Documents {
	mixed := d.Without(differences(before.parse(), after.parse()), after)
	mixed.Pins = slices.Concat(mixed.Pins, after.Pins)
	return mixed
}

// Differs reports whether d and other have a field or a pin that a rollback would set aside.
func (d Documents) Differs(other Documents) bool {
	return len(differences(d.parse(), other.parse())) > 0
}

// WithParameters returns d with the values that other has for the named parameters.
func (d Documents) WithParameters(names []string, other Documents) Documents {
	var fields Fields
	for _, name := range names {
		fields = append(fields, specField("parameters", name))
	}
	return d.Without(fields, other)
}
