package convert

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

// environment has a component for each CloudConfig of a namespace, in the same order.
type environment struct {
	name, namespace string
	configs         []cloudConfig
	components      []component
}

type component struct {
	name   string
	fields fields
}

// stack is shared by the namespaces whose CloudConfigs have the same names.
type stack struct {
	name         string
	environments []*environment
}

func stacks(environments []*environment) (all []*stack) {
	taken, byConfigs := draft.Names{}, map[string]*stack{}
	for _, e := range environments {
		var configs []string
		for _, c := range e.configs {
			configs = append(configs, c.Name)
		}
		key := strings.Join(configs, " ")
		if byConfigs[key] == nil {
			byConfigs[key] = &stack{name: taken.Take(key)}
			all = append(all, byConfigs[key])
		}
		byConfigs[key].environments = append(byConfigs[key].environments, e)
	}
	return all
}

// document moves to the Stack what all its environments agree on. Profiles and
// label say which stage an environment is, so they stay with it.
func (s *stack) document() json.RawMessage {
	components := fields{}
	for i, c := range s.environments[0].components {
		shared := fields{}
		for key, value := range c.fields {
			differs := func(e *environment) bool { return !reflect.DeepEqual(e.components[i].fields[key], value) }
			if key == "profiles" || key == "label" || slices.ContainsFunc(s.environments, differs) {
				continue
			}
			shared[key] = value
			for _, e := range s.environments {
				delete(e.components[i].fields, key)
			}
		}
		components[c.name] = fields{"deletionPolicy": v1alpha1.DeletionPolicyRetain, "springConfig": shared}
	}
	return document(v1alpha1.KindStack, s.name, fields{"components": components})
}

func (e *environment) document(stack string) json.RawMessage {
	components := fields{}
	for _, c := range e.components {
		components[c.name] = fields{"springConfig": c.fields}
	}
	return document(v1alpha1.KindEnvironment, e.name, fields{"stack": stack, "targetNamespace": e.namespace, "components": components})
}

func document(kind, name string, spec fields) json.RawMessage {
	return draft.Document(kind, fields{"name": name}, spec)
}
