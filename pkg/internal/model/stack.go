package model

// Stack is one version of an application's description.
type Stack struct {
	Document
	parameters map[string]parameter
}

// stack checks that a Stack is whole without an Environment: all that it names, it declares.
func (r *report) stack(d Document) *Stack {
	s := &Stack{Document: d, parameters: r.parameters(d.spec().get("parameters"))}
	r.checkReferences(d.spec(), r.layout(d.spec(), nil))
	return s
}
