package renderer

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

const schemaURL = "file:///values.schema.json"

// schemas are those of one chart and its subcharts, by their text. Helm's own check would compile them for every job,
// and follow their references to files and servers.
type schemas map[string]*jsonschema.Schema

func (s schemas) check(c *chart.Chart, values object) error {
	if faults := s.faults(c, values); faults != "" {
		return errors.New("values don't meet the specifications of the schema(s) in the following chart(s):\n" + faults)
	}
	return nil
}

func (s schemas) faults(c *chart.Chart, values object) string {
	var faults strings.Builder
	if err := s.validate(c.Schema, values); err != nil {
		fmt.Fprintf(&faults, "%s:\n%s\n", c.Name(), strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n"))
	}
	for _, sub := range c.Dependencies() {
		// Merging the values has refused any that are not a map.
		if own, ok := values[sub.Name()].(object); ok {
			faults.WriteString(s.faults(sub, own))
		}
	}
	return faults.String()
}

func (s schemas) validate(text []byte, values object) error {
	if text == nil {
		return nil
	}
	schema, ok := s[string(text)]
	if !ok {
		var err error
		schema, err = compileSchema(text)
		if err != nil {
			return err
		}
		s[string(text)] = schema
	}
	if schema == nil {
		return nil
	}
	return schema.Validate(values)
}

// compileSchema gives nil for a schema that needs a part from a server. Flux fetches that, so the chart is not at fault.
func compileSchema(text []byte) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	loader := &references{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if loader.remote {
		return nil, nil
	}
	return schema, err
}

// references loads nothing.
type references struct{ remote bool }

func (r *references) Load(url string) (any, error) {
	scheme, _, _ := strings.Cut(url, ":")
	if scheme == "urn" {
		// Helm lets these match anything.
		return true, nil
	}
	r.remote = r.remote || scheme == "http" || scheme == "https"
	return nil, errors.New("a schema can refer only to its own parts")
}
