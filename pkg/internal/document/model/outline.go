package model

// Outline is what a schema can say of a value as it is written. [Parse] checks more.
type Outline struct {
	// Types are JSON Schema's. Without any, every value will do.
	Types []string
	// A map has either Fields, or any keys with values like Item. A list has an Item.
	Fields map[string]Outline
	Item   *Outline
	// Required is never set in what is merged, because another document may give the field.
	Required bool
	// Expression says that one may stand for the whole value.
	Expression bool
}

var jsonTypes = map[kind][]string{
	kindString:   {"string"},
	kindBool:     {"boolean"},
	kindInteger:  {"integer"},
	kindQuantity: {"string", "number"},
	kindMinutes:  {"string", "number"},
	kindDuration: {"string"},
	kindList:     {"array"},
	kindMap:      {"object"},
}

// OutlineOf gives the outline of a kind of document.
func OutlineOf(kind string) Outline { return documentShapes[kind].outline(&shape{}) }

// outline describes s. All that lies below an evaluated shape is merged.
func (s *shape) outline(above *shape) Outline {
	here := &shape{evaluated: above.evaluated || s.evaluated}
	o := Outline{Types: jsonTypes[s.kind], Required: s.required && !above.evaluated, Expression: here.evaluated && !s.static}
	if s.item != nil {
		o.Item = new(s.item.outline(here))
	}
	if s.fields != nil {
		o.Fields = map[string]Outline{}
		for _, name := range s.names() {
			o.Fields[name] = s.fields[name].outline(here)
		}
	}
	return o
}
