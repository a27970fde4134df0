// Package convert turns the CloudConfigs of cloud-config-operator into Stacks and Environments. It is pure.
package convert

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

// Result is a conversion.
type Result struct {
	// Documents has each Stack, followed by its Environments.
	Documents []json.RawMessage
	// Environments are their names.
	Environments []string
	// Servers are the URLs that the Cluster must grant.
	Servers  []string
	Warnings model.Problems
}

type converter struct {
	Result
	problems model.Problems
}

// CloudConfigs converts all that files hold, or nothing. namespace, which may be empty, is for those that name none.
func CloudConfigs(namespace string, files ...model.File) (Result, model.Problems) {
	configs, skipped, problems := model.ParseForeign[spec](apiVersion, kind, files...)
	if len(problems) > 0 {
		return Result{}, problems
	}
	if len(configs) == 0 {
		return Result{}, append(skipped, model.Problems{{Message: "the input holds no " + kind + " of " + apiVersion}}...)
	}
	v := &converter{Result: Result{Warnings: skipped}}
	environments := v.environments(configs, namespace)
	if len(v.problems) > 0 {
		return Result{}, v.problems
	}
	for _, s := range stacks(environments) {
		if len(s.environments[0].configs) > 1 {
			v.warn(s.environments[0].configs[0], "metadata.name",
				"shares its namespace with another %s, so each is a component of the stack %s", kind, s.name)
		} else if c := s.environments[0].configs[0]; c.Name != s.name {
			v.warn(c, "metadata.name", "cannot name the stack, which is called %s", s.name)
		}
		document := s.document()
		v.Documents = append(v.Documents, document)
		for _, e := range s.environments {
			v.add(e, document, e.document(s.name))
		}
	}
	if len(v.problems) > 0 {
		return Result{}, v.problems
	}
	slices.Sort(v.Servers)
	v.Servers = slices.Compact(v.Servers)
	return v.Result, nil
}

// environments makes one for each namespace, as no two can share one.
func (v *converter) environments(configs []cloudConfig, fallback string) (all []*environment) {
	byNamespace := map[string][]cloudConfig{}
	for _, c := range configs {
		namespace := cmp.Or(c.Namespace, fallback)
		if namespace == "" {
			namespace = draft.Names{}.Take(c.Name)
			v.warn(c, "metadata.namespace",
				"is not given, so the workloads go to the namespace %s; if they run in another, pass --target-namespace", namespace)
		}
		byNamespace[namespace] = append(byNamespace[namespace], c)
	}
	taken := draft.Names{}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		e := &environment{name: taken.Take(namespace), namespace: namespace, configs: byNamespace[namespace]}
		slices.SortStableFunc(e.configs, func(a, b cloudConfig) int { return cmp.Compare(a.Name, b.Name) })
		components := draft.Names{}
		for i, c := range e.configs {
			if i > 0 && c.Name == e.configs[i-1].Name {
				first := e.configs[i-1].Problem("metadata.name", "")
				v.refuse(c, "metadata.name", "is given twice in the namespace %s, first at %s:%d; "+
					"keep one, or give each its metadata.namespace", namespace, first.File, first.Line)
			}
			e.components = append(e.components, component{components.Take(c.Name), v.springConfig(c)})
		}
		all = append(all, e)
	}
	return all
}

// add checks an Environment as validate does, and lays each problem at the field that it came from.
func (v *converter) add(e *environment, stack, document json.RawMessage) {
	resolved, problems := draft.Resolve("", stack, document)
	for _, p := range problems {
		name, field, _ := strings.Cut(strings.TrimPrefix(p.Field, "spec.components."), ".springConfig.")
		if i := slices.IndexFunc(e.components, func(c component) bool { return c.name == name }); i >= 0 {
			v.refuse(e.configs[i], origin(e.configs[i], field), "%s", p.Message)
			continue
		}
		v.refuse(e.configs[0], "metadata.namespace", "%s; move the workloads to another, or see \"Reserved namespaces\" in docs/convert.md",
			p.Fault)
	}
	for _, r := range resolved {
		for _, c := range r.Components {
			v.Servers = append(v.Servers, c.SpringConfig.Query.Server)
		}
	}
	v.Documents = append(v.Documents, document)
	v.Environments = append(v.Environments, e.name)
}

func (v *converter) refuse(c cloudConfig, field, format string, args ...any) {
	v.problems = append(v.problems, c.Problem(field, format, args...))
}

func (v *converter) warn(c cloudConfig, field, format string, args ...any) {
	v.Warnings = append(v.Warnings, c.Problem(field, format, args...))
}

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
	return draft.Document(v1alpha1.KindStack, fields{"name": s.name}, fields{"components": components})
}

func (e *environment) document(stack string) json.RawMessage {
	components := fields{}
	for _, c := range e.components {
		components[c.name] = fields{"springConfig": c.fields}
	}
	spec := fields{"stack": stack, "targetNamespace": e.namespace, "components": components}
	return draft.Document(v1alpha1.KindEnvironment, fields{"name": e.name}, spec)
}
