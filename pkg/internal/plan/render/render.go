// Package render turns a resolved environment into the plan of Kubernetes
// objects that run it. It is pure: equal input gives equal bytes, and nothing
// depends on a revision number or the clock.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

const (
	// interval is Flux's periodic run. No revision waits for it.
	interval = 10 * time.Minute
	// attemptTimeout limits one attempt by Flux, unless the component has a timeout.
	attemptTimeout = 5 * time.Minute
)

// renderers has, for each of [model.Types], what adds the nodes of such a component.
var renderers = map[model.Type]func(*builder, model.Component){
	model.TypeHelm:         (*builder).helm,
	model.TypeKustomize:    (*builder).kustomize,
	model.TypeManifests:    (*builder).manifests,
	model.TypeSpringConfig: (*builder).springConfig,
	model.TypeSecret:       func(b *builder, c model.Component) { b.run(b.secret(c)) },
	model.TypeAWS:          (*builder).aws,
	model.TypeCheck:        (*builder).check,
}

// Environment renders env, with floating references as they are written.
func Environment(env *model.Resolved) (engine.Plan, error) { return build(env, nil) }

// Pinned renders env as it is released: components read pins, and trackers follow the floating
// references. While a pin is missing, the plan releases no component. answers are those that the pins name.
func Pinned(env *model.Resolved, pins []v1alpha1.Pin, answers map[string]artifact.Answer) (engine.Plan, error) {
	return build(env, &pinning{pins: pins, answers: answers, trackers: map[v1alpha1.FloatingRef]engine.ID{}})
}

func build(env *model.Resolved, p *pinning) (engine.Plan, error) {
	b := &builder{env: env, pinning: p, added: map[engine.ID]bool{}, releases: map[string][]engine.ID{}, makers: map[string]engine.ID{}}
	b.namespace()
	b.requirements()
	for _, c := range env.Components {
		b.login = b.releasesOf(c.Logins)
		switch {
		case c.Borrowed != nil:
			b.borrowed(c)
		case renderers[c.Type] != nil:
			renderers[c.Type](b, c)
		default:
			return engine.Plan{}, fmt.Errorf("component %s has no type", c.Name)
		}
	}
	b.linkReaders()
	slices.SortStableFunc(b.nodes, func(x, y engine.Node) int { return cmp.Compare(x.Stage, y.Stage) })
	return engine.Plan{Nodes: b.nodes, Retain: env.Retained, FailAfter: env.FailAfter}, b.err
}

// builder collects the nodes of one environment, and the first error.
type builder struct {
	env   *model.Resolved
	nodes []engine.Node
	added map[engine.ID]bool
	err   error
	// pinning is nil where references stay as they are written.
	pinning *pinning
	// access is what Flux needs before it can act for the environment.
	access []engine.ID
	// releases maps each component rendered so far to the nodes that its dependents wait for.
	releases map[string][]engine.ID
	// makers maps the ConfigMaps and Secrets that the documents show to their nodes.
	makers map[string]engine.ID
	// login holds the Secrets that the sources of the present component need, where components make them.
	login []engine.ID
}

// component starts a node of c.
func (b *builder) component(c model.Component, kind nodekind.Kind) engine.Node {
	after := append(b.releasesOf(c.DependsOn), b.access...)
	return engine.Node{Kind: kind, Stage: engine.StageRelease, Component: c.Name, After: after, Retain: c.Retain, Timeout: c.Timeout}
}

func (b *builder) releasesOf(components []string) (ids []engine.ID) {
	for _, name := range components {
		ids = append(ids, b.releases[name]...)
	}
	return ids
}

// release starts a node that runs component c from the given source.
func (b *builder) release(c model.Component, source engine.ID, identity string) engine.Node {
	if c.TargetNamespace != "" && c.TargetNamespace != b.env.Namespace.Name {
		identity += " in " + c.TargetNamespace
	}
	node := b.component(c, nodekind.Object)
	node.After = slices.Insert(node.After, 0, source)
	node.Identity = identity
	node.NoWait = c.NoWait
	return node
}

// run adds a node that the dependents of its component wait for.
func (b *builder) run(obj object, node engine.Node) {
	b.releases[node.Component] = append(b.releases[node.Component], b.add(obj, node))
}

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

// edit returns a copy of *p, or a zero value if p is nil, to change without touching the model.
func edit[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return new(*p)
}
