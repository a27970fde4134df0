package v1alpha1

// SetAside is one field of a change that a rollback has undone. Later revisions leave it out, until
// a retry, a resume of the environment by name, or an edit of that field.
type SetAside struct {
	Kind SetAsideKind `json:"kind"`
	// Field is a path such as spec.parameters.apiTag, or a reference with the pin that was undone.
	Field string `json:"field"`
	// Revision is the one that brought the change.
	Revision int `json:"revision"`
	// UndoneBy is the rollback that set it aside.
	UndoneBy int `json:"undoneBy"`
	// Rejected is set, and UndoneBy is 0, if it was turned down at the gate and has never run.
	Rejected bool `json:"rejected,omitempty"`
}

// SetAsideKind says where a field is.
type SetAsideKind string

// The fields of an Environment include its overrides.
const (
	SetAsideEnvironment SetAsideKind = KindEnvironment
	SetAsideStack       SetAsideKind = KindStack
	SetAsidePin         SetAsideKind = "Pin"
)

// String names the field, as in "the Stack's spec.components.api".
func (s SetAside) String() string {
	if s.Kind == SetAsideStack {
		return "the Stack's " + s.Field
	}
	return s.Field
}
