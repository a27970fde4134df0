package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// Outreach says why a clone that deploys only the given components, or with none given all, cannot do so
// from its own namespace, and which it could deploy. It is empty if the clone can.
//
// What has not been seen yet is harmless too, because a clone has no right to write it.
func (o Original) Outreach(only []string) string {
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
