package rendered

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// annotationChart is bookkeeping, which every object of a release gets.
const annotationChart = "stackbridge.dev/chart"

// role is the part of an [Output] that an object is in.
type role int

const (
	inCRDFolder role = iota
	regular
	hook
)

// side is a [Side] that is ready to be compared.
type side struct {
	Side
	release release
	objects []*object
}

// object is one of a side.
type object struct {
	raw  *unstructured.Unstructured
	role role
	kind schema.GroupKind
	// namespace is the one that it lands in.
	namespace, name string
	// tree has marks for what varies, and later hides what is secret.
	tree any
	// decoyed is the object as it comes out with decoys. If unchecked is set, it should be there but is not.
	decoyed   *unstructured.Unstructured
	unchecked bool
	// lacksDecoy is set if it was rendered with real secrets, and not with decoys. It then shows only the public words.
	lacksDecoy bool
	public     map[string]bool
	// unshown are the values that tree has lost or hides, which a message may still quote.
	unshown []any
}

func (s Side) present() bool {
	return len(s.Release) > 0 || len(s.Output.Objects) > 0 || s.Output.Failure != ""
}

func (o *Output) part(r role) []*unstructured.Unstructured {
	if o == nil || o.Failure != "" {
		return nil
	}
	return [][]*unstructured.Unstructured{inCRDFolder: o.CRDs, regular: o.Objects, hook: o.Hooks}[r]
}

func newSide(given Side) *side {
	s := &side{Side: given, release: releaseOf(given.Release)}
	for _, r := range []role{inCRDFolder, regular, hook} {
		all := s.Output.part(r)
		again := twins(all, s.Again.part(r))
		for i, decoyed := range twins(all, s.Decoyed.part(r)) {
			o := s.newObject(all[i], again[i])
			o.role = r
			o.decoyed = decoyed
			o.unchecked = decoyed == nil && len(s.Secrets) > 0
			o.lacksDecoy = decoyed == nil && s.Decoyed != nil
			o.public = s.Public
			s.objects = append(s.objects, o)
		}
	}
	return s
}

func (s *side) newObject(raw, again *unstructured.Unstructured) *object {
	o := &object{raw: raw, kind: raw.GroupVersionKind().GroupKind(), name: raw.GetName(), tree: withoutBookkeeping(raw)}
	if !isClusterScoped(o.kind.Kind) {
		o.namespace = cmp.Or(raw.GetNamespace(), s.release.setting("targetNamespace"), s.Namespace)
	}
	if again == nil {
		return o
	}
	o.tree = o.varying(o.tree, withoutBookkeeping(again))
	if again.GetName() != o.name {
		o.name = steadyName(o.name, again.GetName())
		plain.With(o.tree, []string{"metadata", "name"}, o.name)
	}
	return o
}

func withoutBookkeeping(raw *unstructured.Unstructured) any {
	tree := treeOf(raw.Object)
	metadata, _ := plain.Field(tree, "metadata").(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	delete(annotations, annotationChart)
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return tree
}

var clusterScoped = strings.Fields(`Namespace CustomResourceDefinition PersistentVolume StorageClass PriorityClass IngressClass
	GatewayClass RuntimeClass APIService CSIDriver MutatingWebhookConfiguration ValidatingWebhookConfiguration
	ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding`)

// isClusterScoped is a guess for custom resources. A wrong one matters only to the namespace that is shown.
func isClusterScoped(kind string) bool {
	return slices.Contains(clusterScoped, kind) || strings.HasPrefix(kind, "Cluster") && kind != "Cluster"
}

// twins finds each object in another rendering of the same side. Those whose names differ are matched by kind, in their order.
func twins(objects, others []*unstructured.Unstructured) []*unstructured.Unstructured {
	found := make([]*unstructured.Unstructured, len(objects))
	if len(others) == 0 {
		return found
	}
	id := func(o *unstructured.Unstructured) string {
		return o.GetAPIVersion() + " " + o.GetKind() + " " + o.GetNamespace() + " " + o.GetName()
	}
	matches := match(mapItems(others, id), mapItems(objects, id), nil)
	spare := map[string][]*unstructured.Unstructured{}
	for _, i := range unmatched(len(others), matches) {
		spare[others[i].GetKind()] = append(spare[others[i].GetKind()], others[i])
	}
	for i, o := range objects {
		if left := spare[o.GetKind()]; matches[i] >= 0 {
			found[i] = others[matches[i]]
		} else if len(left) > 0 {
			found[i] = left[0]
			// The last one serves all further ones, as there may be one for each part of a secret.
			spare[o.GetKind()] = left[min(1, len(left)-1):]
		}
	}
	return found
}

func (o *object) id() string {
	return strings.Join([]string{strings.Repeat("+", int(o.role)), o.kind.String(), o.namespace, o.name}, " ")
}

func (o *object) is(group, kind string) bool {
	return o.kind == schema.GroupKind{Group: group, Kind: kind}
}
func (o *object) isCRD() bool   { return o.is("apiextensions.k8s.io", "CustomResourceDefinition") }
func (o *object) isClaim() bool { return o.is("", "PersistentVolumeClaim") }

func (o *object) annotation(key string) string { return realAt(o.tree, "metadata", "annotations", key) }
func (o *object) label(key string) string      { return realAt(o.tree, "metadata", "labels", key) }

// pair is an object before and after. One of them is nil where it is absent.
type pair struct {
	was, is *object
	changed bool
}

func (p pair) latest() *object { return cmp.Or(p.is, p.was) }

// shownAt masks a field that either side hides.
func (p pair) shownAt(path ...string) string {
	if p.was != nil && isHidden(at(p.was.tree, path...)) {
		return shownAt(p.was.tree, path...)
	}
	return shownAt(p.latest().tree, path...)
}

// title names the object, once its secrets are hidden.
func (p pair) title() v1alpha1.Object {
	title := v1alpha1.Object{Kind: p.shownAt("kind"), Name: cmp.Or(p.shownAt("metadata", "name"), p.shownAt("metadata", "generateName"))}
	if p.latest().kind.Group != "" {
		title.Group, _, _ = strings.Cut(p.shownAt("apiVersion"), "/")
	}
	if p.latest().namespace != "" {
		title.Namespace = cmp.Or(p.shownAt("metadata", "namespace"), p.latest().namespace)
	}
	return title
}
