// Package preview finds the ways in which a clone could hurt its original. It is pure, and renders no chart.
package preview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
)

// Original is the environment that is cloned.
type Original struct {
	*model.Resolved
	Contents contents.Contents
	// Addresses are those that it was seen to have. They may lack some until it is Ready.
	Addresses hosts.Addresses
	Ready     bool
	// SecretFolder holds its stored secrets in Parameter Store, if they are there.
	SecretFolder string
}

// deployed lists the components that an environment does not borrow.
func deployed(env *model.Resolved) []model.Component {
	return slices.DeleteFunc(slices.Clone(env.Components), func(c model.Component) bool { return c.Borrowed != nil })
}

// settings are the values that a component is given, by their paths, as in Helm.Release.values.hosts.0.
type settings map[string]string

func settingsOf(env *model.Resolved, component string) settings {
	s := settings{}
	for _, c := range deployed(env) {
		if c.Name == component {
			s.add("", plain.Of(c))
		}
	}
	return s
}

func (s settings) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range value {
			s.add(path+"."+key, field)
		}
	case []any:
		for i, item := range value {
			s.add(path+"."+strconv.Itoa(i), item)
		}
	default:
		s[strings.TrimPrefix(path, ".")] = fmt.Sprint(value)
	}
}

func (s settings) some(test func(path, value string) bool) bool {
	for path, value := range s {
		if test(path, value) {
			return true
		}
	}
	return false
}

// OutsideNamespace says why a clone that deploys only the given components, or with none given all, cannot do so
// from its own namespace, and which it could deploy. It is empty if the clone can.
//
// What has not been seen yet is harmless too, because a clone has no right to write it.
func (o Original) OutsideNamespace(only []string) string {
	var reasons, confined []string
	for _, c := range deployed(o.Resolved) {
		if len(only) > 0 && !slices.Contains(only, c.Name) {
			continue
		}
		if what := o.outside(c); what != "" {
			reasons = append(reasons, fmt.Sprintf("component %s %s", c.Name, what))
		} else {
			confined = append(confined, c.Name)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	wayOut := "name only other components in --only, so that the clone borrows these"
	if len(confined) > 0 {
		wayOut = "borrow instead, with --only " + strings.Join(confined, ",")
	}
	return fmt.Sprintf("a clone stays in its own namespace, but in %s %s; %s", o.Name, strings.Join(reasons, ", and "), wayOut)
}

func (o Original) outside(c model.Component) string {
	if c.TargetNamespace != "" {
		return "deploys to the namespace " + c.TargetNamespace
	}
	running := o.Contents.Of(c.Name)
	for _, object := range slices.Concat(running.Objects, running.Hooks) {
		switch {
		case o.Access != v1alpha1.AccessCluster, object.Namespace == o.Namespace.Name:
		case object.Namespace == "":
			return "runs the cluster-wide " + object.String()
		default:
			return fmt.Sprintf("runs %s in the namespace %s", object, object.Namespace)
		}
	}
	return ""
}
