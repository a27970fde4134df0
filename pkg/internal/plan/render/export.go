package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Standalone turns a plan into objects that Flux runs alone. They keep their names, so
// Flux can take over what is running. roles gives the default ClusterRole, and the one that it aggregates.
func Standalone(plan engine.Plan, roles func() (aggregate, base *rbacv1.ClusterRole)) (v1alpha1.FluxExport, error) {
	s := &standalone{nodes: map[engine.ID]engine.Node{}, plain: map[string]bool{}}
	for _, n := range plan.Nodes {
		s.nodes[n.ID] = n
	}
	nodes := slices.Clone(plan.Nodes)
	slices.SortStableFunc(nodes, func(a, b engine.Node) int { return int(a.Stage - b.Stage) })
	read := map[engine.ID]bool{}
	for _, n := range nodes {
		if _, pulled := s.artifact(n); n.Stage == engine.StageRelease && !pulled {
			s.reach(n, read, func(before engine.Node) bool { return before.Stage == engine.StageSource })
		}
	}
	for _, n := range nodes {
		if n.Stage == engine.StageSource && !read[n.ID] || n.Tracker() || n.ID == LoginID {
			continue
		}
		if served, pulled := s.artifact(n); pulled {
			if err := s.addPlain(n, served); err != nil {
				return v1alpha1.FluxExport{}, err
			}
			continue
		}
		if n.Kind == nodekind.Requirement {
			s.warn("%s is left out: Flux will not wait for that environment", n.ID)
			continue
		}
		if n.Kind == nodekind.Check {
			s.warn("%s is left out: only stackbridge runs checks", n.ID)
			continue
		}
		if n.Kind != nodekind.Object && !strings.HasPrefix(string(n.ID), ExternalSecret.Kind+"/") {
			s.warn("%s is left out: only stackbridge makes it, and what exists is no longer kept up", n.ID)
			continue
		}
		obj := unmarked(n.Spec)
		if isFlux(obj.GetAPIVersion()) && n.Stage == engine.StageRelease {
			s.order(n, obj)
			retryAlone(obj)
		} else if obj.GetKind() == "RoleBinding" {
			s.addRoles(obj, roles)
		}
		s.add(obj.Object)
	}
	return s.export, nil
}

type standalone struct {
	nodes  map[engine.ID]engine.Node
	export v1alpha1.FluxExport
	// plain holds the objects that were taken out of artifacts.
	plain map[string]bool
}

// decoded reads an object that has been rendered.
func decoded(spec []byte) *unstructured.Unstructured {
	fields, _ := plain.Decode(spec).(map[string]any)
	return &unstructured.Unstructured{Object: fields}
}

// unmarked reads an object, without the marks that would say that stackbridge looks after it.
func unmarked(spec []byte) *unstructured.Unstructured {
	obj := decoded(spec)
	labels := obj.GetLabels()
	ours := []string{LabelManagedBy, v1alpha1.LabelTenant, v1alpha1.LabelStack, v1alpha1.LabelEnvironment, v1alpha1.LabelComponent}
	for _, key := range ours {
		delete(labels, key)
	}
	if level := obj.GetAnnotations()[AnnotationPodSecurity]; level != "" {
		labels[model.LabelEnforce] = level
	}
	if len(labels) == 0 {
		labels = nil
	}
	obj.SetLabels(labels)
	for _, key := range []string{v1alpha1.AnnotationDigest, annotationShard, AnnotationPodSecurity} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", key)
	}
	return obj
}

// reach marks the nodes that n follows, and goes on from those that it may pass through.
func (s *standalone) reach(n engine.Node, reached map[engine.ID]bool, through func(engine.Node) bool) {
	for _, id := range n.After {
		if before, ok := s.nodes[id]; ok && !reached[id] {
			reached[id] = true
			if through(before) {
				s.reach(before, reached, through)
			}
		}
	}
}

// order gives a release the dependsOn that Flux can express, and warns of the rest.
func (s *standalone) order(n engine.Node, obj *unstructured.Unstructured) {
	prefix := obj.GetKind() + "/"
	otherKind := func(before engine.Node) bool {
		_, pulled := s.artifact(before)
		return before.Stage == engine.StageRelease && (pulled || !strings.HasPrefix(string(before.ID), prefix))
	}
	for _, id := range n.After {
		if otherKind(s.nodes[id]) {
			s.warn("%s will not wait for %s: Flux has no order between kinds", n.ID, id)
		}
	}
	reached := map[engine.ID]bool{}
	s.reach(n, reached, otherKind)
	var dependsOn []any
	for _, id := range slices.Sorted(maps.Keys(reached)) {
		if name, sameKind := strings.CutPrefix(string(id), prefix); sameKind && !otherKind(s.nodes[id]) {
			dependsOn = append(dependsOn, map[string]any{"name": name})
		}
	}
	if spec, ok := obj.Object["spec"].(map[string]any); ok && dependsOn != nil {
		spec["dependsOn"] = dependsOn
	}
}

// retryAlone has Flux repeat a failed Helm action, unless the user has chosen a remediation. An attempt
// that is merely cut short, as by a source that is applied along with it, would otherwise stall for good.
func retryAlone(obj *unstructured.Unstructured) {
	for _, name := range []string{"install", "upgrade"} {
		action, _ := plain.Field(obj.Object, "spec", name).(map[string]any)
		strategy, _, _ := unstructured.NestedString(action, "strategy", "name")
		if strategy == string(helmv2.ActionStrategyRemediateOnFailure) && action["remediation"] == nil {
			action["strategy"] = map[string]any{"name": string(helmv2.ActionStrategyRetryOnFailure), "retryInterval": "30s"}
		}
	}
}

// addRoles adds the ClusterRole that a binding names, if that is ours to know.
func (s *standalone) addRoles(binding *unstructured.Unstructured, roles func() (aggregate, base *rbacv1.ClusterRole)) {
	aggregate, base := roles()
	if name, _, _ := unstructured.NestedString(binding.Object, "roleRef", "name"); name != aggregate.Name {
		s.warn("the ClusterRole %s is not included, and must exist in the cluster", name)
		return
	}
	for _, role := range []*rbacv1.ClusterRole{base, aggregate} {
		role.APIVersion = rbacv1.SchemeGroupVersion.String()
		role.Kind = "ClusterRole"
		// Other environments need it too.
		role.Annotations = map[string]string{annotationPrune: "disabled"}
		s.add(struct {
			*rbacv1.ClusterRole
			// Applying a null would clear the rules that Kubernetes has aggregated.
			Rules []rbacv1.PolicyRule `json:"rules,omitempty"`
		}{role, role.Rules})
	}
}

func (s *standalone) add(obj any) {
	data, _ := json.Marshal(obj) // It came from JSON, or is a ClusterRole.
	s.export.Objects = append(s.export.Objects, data)
}

func (s *standalone) warn(format string, args ...any) {
	s.export.Warnings = append(s.export.Warnings, fmt.Sprintf(format, args...))
}

// artifact returns what a Kustomization pulls from the server, if it does.
func (s *standalone) artifact(n engine.Node) (engine.Node, bool) {
	for _, id := range n.After {
		if served, ok := ArtifactOf(s.nodes[id], s.nodes); ok {
			return served, true
		}
	}
	return engine.Node{}, false
}

// addPlain adds an artifact's objects in place of n, which could not pull them without the server.
func (s *standalone) addPlain(n, served engine.Node) error {
	var applier kustomizev1.Kustomization
	objects, err := Served(served)
	if err := cmp.Or(err, json.Unmarshal(n.Spec, &applier)); err != nil {
		return fmt.Errorf("reading %s: %w", n.ID, err)
	}
	s.warn("%s is replaced by its plain objects: they are applied with your rights and in no order, and Flux does not keep them up", n.ID)
	namespace := applier.Spec.TargetNamespace
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		// Applications may share an object.
		if s.plain[namespace+"/"+key] {
			continue
		}
		s.plain[namespace+"/"+key] = true
		obj := decoded(objects[key])
		place(obj, namespace)
		s.add(obj.Object)
	}
	return nil
}

// place does what a Kustomization's targetNamespace does.
func place(obj *unstructured.Unstructured, namespace string) {
	// kubectl drops a needless namespace.
	if !artifact.ClusterWide(obj.GetKind()) {
		obj.SetNamespace(namespace)
	}
	if obj.GroupVersionKind().Group != rbacv1.GroupName {
		return
	}
	subjects, _ := obj.Object["subjects"].([]any)
	for _, item := range subjects {
		if subject, _ := item.(map[string]any); subject["kind"] == rbacv1.ServiceAccountKind && subject["namespace"] == nil {
			subject["namespace"] = namespace
		}
	}
}
