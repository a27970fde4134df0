package customresource

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func object(kind, metadata, spec string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {generation: 2, %s}, spec: {%s}}", v1alpha1.APIVersion, kind, metadata, spec)
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		panic(err)
	}
	return obj
}

// fixture is a family at rest: the Stack shop at version 2, followed by dev, and pinned by prod.
type fixture struct {
	*family
	shop, dev, prod *resource
}

func newScene() fixture {
	objects := []*unstructured.Unstructured{
		object("Stack", "name: shop, namespace: default", ""),
		object("Environment", "name: dev, namespace: default", "stack: shop"),
		object("Environment", "name: prod, namespace: default", "stack: shop, stackVersion: 1, protected: true"),
	}
	f := newFamily(headOf(objects[0]), objects, time.Hour)
	s := fixture{f, f.members[2], f.members[0], f.members[1]}
	for _, r := range f.members {
		r.stored = service.DocumentStatus{Document: r.document, Manager: v1alpha1.ManagerKubernetes}
	}
	s.shop.stored.Version = 2
	for r, version := range map[*resource]int{s.dev: 2, s.prod: 1} {
		r.stored.Environment = service.SurveyedEnvironment{Follows: r == s.dev, EnvironmentStatus: v1alpha1.EnvironmentStatus{
			Name: r.Name, Stack: "shop", StackVersion: version, Cluster: "local", RequestedRevision: 3, Phase: v1alpha1.PhaseReady,
		}}
	}
	return s
}

// arranged gives the scene after a change, as a survey would have left it.
func arranged(change func(fixture)) fixture {
	s := newScene()
	change(s)
	s.shop.stored.Environments = []service.SurveyedEnvironment{s.dev.stored.Environment, s.prod.stored.Environment}
	s.stored = map[service.Ref]service.DocumentStatus{s.head: s.shop.stored, clusterRef("local"): {Document: []byte("{}")}}
	return s
}

// edit gives a resource another spec.
func (r *resource) edit(spec string) {
	stored := r.stored
	*r = *read(object(r.Kind, "namespace: default, name: "+r.Name, spec))
	r.stored = stored
}

// had gives a resource the status of an earlier pass.
func (r *resource) had(s state, reason string) {
	r.status = r.statusWith(condition{s, reason, "as before"})
}

func (r *resource) annotate(key, value string) {
	r.object.SetAnnotations(map[string]string{key: value})
}

const (
	newStack = "parameters: {size: {type: integer}}"
	newDev   = "stack: shop, timeout: 5"
	typo     = "stack: shop, timeuot: 5"
)

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		change          func(fixture)
		together, alone string
	}{
		"at rest":               {func(fixture) {}, "", ""},
		"not settled":           {func(s fixture) { s.dev.edit(newDev); s.quiet = settle / 2 }, "", ""},
		"an environment":        {func(s fixture) { s.dev.edit(newDev) }, "", "dev"},
		"an invalid one":        {func(s fixture) { s.dev.edit(typo) }, "", ""},
		"a stack, at first":     {func(s fixture) { s.shop.edit(newStack); s.quiet = settle }, "shop dev", ""},
		"a stack, in the end":   {func(s fixture) { s.shop.edit(newStack) }, "shop", ""},
		"a pair":                {func(s fixture) { s.shop.edit(newStack); s.dev.edit(newDev) }, "shop dev", ""},
		"a pair, half invalid":  {func(s fixture) { s.shop.edit(newStack); s.dev.edit(typo) }, "shop dev", ""},
		"a follower that pins":  {func(s fixture) { s.shop.edit(newStack); s.dev.edit("stack: shop, stackVersion: 2") }, "shop dev", ""},
		"a pin that moves":      {func(s fixture) { s.shop.edit(newStack); s.prod.edit("stack: shop, stackVersion: 3") }, "shop", "prod"},
		"a new follower":        {func(s fixture) { s.shop.edit(newStack); s.dev.stored = service.DocumentStatus{} }, "shop", "dev"},
		"a document of nobody":  {func(s fixture) { s.dev.stored.Manager = "" }, "", "dev"},
		"a document of the API": {func(s fixture) { s.dev.stored.Manager = v1alpha1.ManagerAPI }, "", ""},
		"a take-over": {func(s fixture) {
			s.dev.stored.Manager = v1alpha1.ManagerAPI
			s.dev.annotate(v1alpha1.AnnotationTakeOver, "1")
		}, "", "dev"},
		"a take-over that is used up": {func(s fixture) {
			s.dev.annotate(v1alpha1.AnnotationTakeOver, "1")
			s.dev.had(ready, "Ready")
			s.dev.stored.Manager = v1alpha1.ManagerAPI
		}, "", ""},
		"a follower on its way out": {func(s fixture) {
			s.shop.edit(newStack)
			s.dev.edit(newDev)
			s.dev.stored.Environment.Phase = v1alpha1.PhaseDeleting
		}, "shop", ""},
	} {
		t.Run(name, func(t *testing.T) {
			together, alone := arranged(c.change).plan()
			if names(together) != c.together || names(alone) != c.alone {
				t.Errorf("got %q together and %q alone, want %q and %q", names(together), names(alone), c.together, c.alone)
			}
		})
	}
}

func TestATeardownOvertakesNoChangeThatKeepsSomething(t *testing.T) {
	const retain = "components: {db: {deletionPolicy: retain}}"
	for name, c := range map[string]struct {
		change func(fixture)
		want   string
	}{
		"at rest":                       {func(fixture) {}, ""},
		"not settled":                   {func(s fixture) { s.quiet = settle / 2 }, "dev"},
		"a change that keeps nothing":   {func(s fixture) { s.dev.edit(typo); s.shop.edit(newStack) }, ""},
		"protected":                     {func(s fixture) { s.dev.edit("stack: shop, stackVersion: 2, protected: true") }, "dev"},
		"protected, and invalid":        {func(s fixture) { s.dev.edit(typo + ", protected: true") }, "dev"},
		"retained by the environment":   {func(s fixture) { s.dev.edit("stack: shop, " + retain) }, "dev"},
		"retained by the stack":         {func(s fixture) { s.shop.edit(retain) }, "shop"},
		"retained by a template":        {func(s fixture) { s.shop.edit("templates: {data: {deletionPolicy: retain}}") }, "shop"},
		"retained by a stack of others": {func(s fixture) { s.shop.edit(retain); s.shop.stored.Manager = v1alpha1.ManagerAPI }, ""},
		"retained, and stored":          {func(s fixture) { s.shop.edit(retain); s.shop.stored.Document = s.shop.document }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := arranged(c.change)
			s.dev.object.SetDeletionTimestamp(new(metav1.Now()))
			got := ""
			if awaited := s.awaited(s.dev); awaited != nil {
				got = awaited.Name
			}
			if got != c.want {
				t.Errorf("waits for %q, want %q", got, c.want)
			}
		})
	}
}

func names(resources []*resource) string {
	var all []string
	for _, r := range resources {
		all = append(all, r.Name)
	}
	return strings.Join(all, " ")
}
