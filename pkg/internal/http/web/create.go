package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// parameterPrefix keeps parameters apart from the form's own fields.
const parameterPrefix = "p."

func (s *site) createPage(ctx context.Context, v *visit) (page, error) {
	tenant := v.tenant()
	stored, err := v.Document(ctx, service.Ref{Kind: v1alpha1.KindStack, Tenant: tenant, Name: v.name()}, 0)
	if err != nil || !v.deploys(tenant) {
		return notDeployer(tenant), err
	}
	stack, err := resolve.Stack(stored.JSON)
	if err != nil {
		return page{}, err
	}
	clusters, err := v.Clusters(ctx)
	if err != nil {
		return page{}, err
	}
	f := createForm(stack, clusters)
	f.fill(v)
	if !v.posted() {
		return f.page("stacks", 0), nil
	}
	name := strings.TrimSpace(f.value("name"))
	document, ok := documentOf(f, stack, name)
	if !ok {
		return f.page("stacks", http.StatusUnprocessableEntity), nil
	}
	ref := service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: tenant, Name: name}
	create := func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		// An apply would replace it. The stamp refuses one that is created after this check.
		if _, err := s.Document(ctx, ref, 0); !errors.Is(err, service.ErrNotFound) {
			return effect{}, cmp.Or[error](err, fieldError{"name", "an environment of this name exists; choose another"})
		}
		result, err := s.Apply(ctx, service.ApplyRequest{
			Tenant: tenant, Files: []model.File{{Name: "form", Data: document}}, Only: &ref, DryRun: options.DryRun,
		})
		if err != nil {
			return effect{}, err
		}
		return effect{Diffs: result.Diffs}, nil
	}
	p, err := s.submit(ctx, v, f, name, stack.Name, EnvironmentPath(tenant, name), create)
	p.Section = "stacks"
	return p, err
}

func createForm(stack *model.Stack, clusters []v1alpha1.ClusterStatus) *form {
	cluster := field{Name: "cluster", Label: "Cluster", Value: v1alpha1.LocalCluster, Required: true, path: "spec.cluster"}
	for _, c := range clusters {
		cluster.Options = append(cluster.Options, option{c.Name, c.Name})
	}
	f := &form{
		Heading: "New environment of " + stack.Name, Verb: "Create", Back: stackURL(stack.Tenant, stack.Name),
		Intro: "It follows the stack's newest version. A parameter that you leave empty has its default.",
		Fields: []field{
			{Name: "name", Label: "Name", Hint: "Lowercase letters, digits and dashes.", Required: true, path: "metadata.name"}, cluster,
			{Name: "ttl", Label: "Expires after", Hint: "Such as 8h or 3d. Left empty, it stays.", path: "spec.ttl"},
		},
	}
	var document struct {
		Spec struct{ Parameters map[string]json.RawMessage }
	}
	_ = json.Unmarshal(stack.JSON(), &document) // The model has read it.
	var required, optional []field
	for _, name := range slices.Sorted(maps.Keys(document.Spec.Parameters)) {
		if in := parameterField(name, document.Spec.Parameters[name]); in.Required {
			required = append(required, in)
		} else {
			optional = append(optional, in)
		}
	}
	f.Fields = slices.Concat(f.Fields, required, optional)
	return f
}

func parameterField(name string, raw json.RawMessage) field {
	var schema struct {
		Type, Title, Description string
		Default                  json.RawMessage
		Enum                     []json.RawMessage
	}
	_ = json.Unmarshal(raw, &schema) // A list of types leaves Type empty, and so gives a line of text.
	in := field{
		Name: parameterPrefix + name, Label: cmp.Or(schema.Title, name), Hint: schema.Description, Placeholder: typed(schema.Default),
		Required: schema.Default == nil, Long: schema.Type == "object" || schema.Type == "array", path: "spec.parameters." + name,
	}
	if in.Long {
		in.Hint = strings.TrimSpace(in.Hint + " In JSON.")
	}
	if schema.Type == "boolean" {
		schema.Enum = []json.RawMessage{[]byte("true"), []byte("false")}
	}
	if len(schema.Enum) > 0 && in.Required {
		in.Options = []option{{"", "Choose one"}}
	} else if len(schema.Enum) > 0 {
		in.Options = []option{{"", "Default: " + in.Placeholder}}
	}
	for _, choice := range schema.Enum {
		in.Options = append(in.Options, option{typed(choice), typed(choice)})
	}
	return in
}

// typed gives a value as a person would type it.
func typed(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// documentOf makes the Environment that the form describes, or marks the fields that keep it from being made.
func documentOf(f *form, stack *model.Stack, name string) (document []byte, ok bool) {
	if err := model.CheckName(name); err != nil {
		f.field("name").Problem = err.Error()
	}
	spec := v1alpha1.EnvironmentSpec{
		Stack: stack.Name, Cluster: f.value("cluster"), TTL: v1alpha1.Duration(strings.TrimSpace(f.value("ttl"))),
		Parameters: map[string]v1alpha1.Value{},
	}
	for i, in := range f.Fields {
		if parameter, is := strings.CutPrefix(in.Name, parameterPrefix); is && in.Value != "" {
			text, _ := json.Marshal(in.Value) // It is text.
			var err error
			if spec.Parameters[parameter], err = stack.Argument(parameter, text); err != nil {
				f.Fields[i].Problem = err.Error()
			}
		}
	}
	env := v1alpha1.Environment{Spec: spec}
	env.APIVersion = v1alpha1.APIVersion
	env.Kind = v1alpha1.KindEnvironment
	env.Name = name
	document, err := json.Marshal(env)
	return document, err == nil && !f.Faulty()
}
