package model

// Stack is one version of an application's description.
type Stack struct {
	Document
	parameters map[string]parameter
}

// stack checks that a Stack is whole without an Environment: all that it names, it declares.
func (p *parser) stack(d Document) *Stack {
	s := &Stack{Document: d}
	if declared := d.spec().get("parameters"); declared != nil {
		if p.schemaValues += declared.size(); p.schemaValues > maxSchemaValues {
			*declared = *p.add(declared, "the input's schemas have more than %d values; shorten them, or apply fewer stacks at once", maxSchemaValues)
		}
		s.parameters = p.parameters(declared)
	}
	for n := range p.checkReferences(d.spec(), p.layout(d.spec(), nil)) {
		n.value = broken{}
	}
	return s
}
