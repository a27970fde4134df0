package render

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// The kinds of rendered checks.
const (
	JobCheckKind    = "JobCheck"
	MetricCheckKind = "MetricCheck"
)

// LabelCheck names the component on the Jobs of a check, and on their Pods.
const LabelCheck = "stackbridge.dev/check"

// annotationSubject stands for all that a check depends on, so that the check changes with it.
const annotationSubject = "stackbridge.dev/subject"

func (b *builder) check(c model.Component) {
	node := b.component(c, nodekind.Check)
	node.Identity = "check"
	obj := b.object(ownAPI, MetricCheckKind, c.Name, c.Check.Metric)
	if job := c.Check.Job; job != nil {
		obj = b.object(ownAPI, JobCheckKind, c.Name, job)
		for _, source := range job.EnvFrom {
			if source.SecretRef != nil {
				node.ValuesFrom = append(node.ValuesFrom, b.inventoryID("Secret", source.SecretRef.Name))
			} else {
				node.ValuesFrom = append(node.ValuesFrom, b.inventoryID("ConfigMap", source.ConfigMapRef.Name))
			}
		}
	}
	obj.Annotations = map[string]string{annotationSubject: b.subject(c)}
	b.run(obj, node)
}

// subject is a hash of the components that c depends on, directly or not. A release names its sources by their content.
func (b *builder) subject(c model.Component) string {
	needed, parts := map[string]bool{}, []string{}
	for _, other := range slices.Backward(b.env.Components) {
		if other.Name != c.Name && !needed[other.Name] {
			continue
		}
		for _, name := range other.DependsOn {
			needed[name] = true
		}
		if other.Borrowed != nil {
			parts = append(parts, string(b.encode(other.Borrowed)))
		}
	}
	for _, n := range b.nodes {
		if needed[n.Component] {
			parts = append(parts, n.Digest)
		}
	}
	slices.Sort(parts)
	return hash(b.encode(parts))
}

// CheckOf reads a node of the kind check.
func CheckOf(n engine.Node) (check model.Check, _ error) {
	obj := struct{ Spec any }{&check.Metric}
	if n.ID.Kind() == JobCheckKind {
		obj.Spec = &check.Job
	}
	if err := json.Unmarshal(n.Spec, &obj); err != nil {
		return check, fmt.Errorf("reading the stored %s: %w", n.ID, err)
	}
	return check, nil
}
