package rendering

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
)

// reader answers the queries of one side's renderings, one at a time. It asks the cluster each only once, so that all see the same.
type reader struct {
	task
	restricted bool
	answers    map[renderer.Query]answer
	gaps       []string
}

// answer is empty for an object that is not there.
type answer struct {
	actual, decoyed json.RawMessage
	// secrets are those that it holds, or holds a value of.
	secrets []*unstructured.Unstructured
}

func (r *reader) actual(ctx context.Context, q renderer.Query) (json.RawMessage, error) {
	a, err := r.answer(ctx, q)
	return a.actual, err
}

func (r *reader) decoyed(ctx context.Context, q renderer.Query) (json.RawMessage, error) {
	a, err := r.answer(ctx, q)
	return a.decoyed, err
}

func (r *reader) secrets() (all []*unstructured.Unstructured) {
	for _, a := range r.answers {
		all = append(all, a.secrets...)
	}
	return all
}

// metSecret reports whether any answer has one.
func (r *reader) metSecret() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.answers)), func(a answer) bool { return !bytes.Equal(a.actual, a.decoyed) })
}

func (r *reader) answer(ctx context.Context, q renderer.Query) (a answer, err error) {
	if known, ok := r.answers[q]; ok {
		return known, nil
	}
	found, err := r.find(ctx, q)
	if found == nil {
		return a, err
	}
	if a.actual, err = json.Marshal(found); err != nil {
		return a, err
	}
	switch {
	case q.APIVersion == "v1" && q.Kind == kindSecret:
		a.secrets, a.decoyed = decoySecrets(found)
	case r.restricted && r.takesValues(q) && r.made[idOf(q)] != nil:
		// It is made of the caller's own text and of decoys. To mask that would confirm a guess.
		a.decoyed = a.actual
	default:
		known, err := r.site.secrets()
		if err != nil {
			return answer{}, fmt.Errorf("what it reads could not be searched for secrets: %w", err)
		}
		a.decoyed = known.JSON(a.actual)
		if !bytes.Equal(a.decoyed, a.actual) {
			a.secrets = known.objects
		}
	}
	r.answers[q] = a
	return a, nil
}

func idOf(q renderer.Query) string { return render.InventoryID(q.Namespace, q.Kind, q.Name) }

func (r *reader) takesValues(q renderer.Query) bool {
	return slices.Contains(r.release.ValuesFrom, idOf(q))
}

// find gives nil for an object that is not there. Values are read as they will be when the release's turn comes.
func (r *reader) find(ctx context.Context, q renderer.Query) (runtime.Unstructured, error) {
	if obj, rendered := r.made[idOf(q)]; rendered && r.takesValues(q) {
		if obj == nil {
			return nil, nil
		}
		return stored(obj), nil
	}
	found, err := r.live(ctx, q)
	if found == nil && err == nil && r.takesValues(q) && q.Kind == kindSecret && r.plans(q.Name) {
		r.gaps = append(r.gaps, fmt.Sprintf("Secret %s is yet to be made, so it was rendered without those values", q.Name))
		return r.standIn(q), nil
	}
	return found, err
}

func (r *reader) live(ctx context.Context, q renderer.Query) (found runtime.Unstructured, err error) {
	if r.account == nil {
		return nil, nil
	}
	kind := schema.FromAPIVersionAndKind(q.APIVersion, q.Kind)
	if q.Name == "" {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		found = list
		err = r.account.List(ctx, list, client.InNamespace(q.Namespace))
	} else {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(kind)
		found = obj
		err = r.account.Get(ctx, client.ObjectKey{Namespace: q.Namespace, Name: q.Name}, obj)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// stored gives obj as the API server would have it, which moves a Secret's stringData to its data.
func stored(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	texts, _, _ := unstructured.NestedStringMap(obj.Object, "stringData")
	for key, text := range texts {
		plain.With(obj.Object, []string{"data", key}, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	delete(obj.Object, "stringData")
	return obj
}

// plans reports whether a secret component makes the named Secret.
func (r *reader) plans(name string) bool {
	return slices.ContainsFunc(r.nodes, func(n engine.Node) bool { return n.Kind == nodekind.Secret && n.ID.Name() == name })
}

// standIn has the keys that the release takes from a Secret, and no values.
func (r *reader) standIn(q renderer.Query) *unstructured.Unstructured {
	var release helmv2.HelmRelease
	_ = json.Unmarshal(r.release.Spec, &release) // A Kustomization names no keys.
	texts := map[string]any{}
	for _, from := range release.Spec.ValuesFrom {
		switch {
		case from.Kind != kindSecret || from.Name != q.Name:
		case from.TargetPath == "":
			texts[from.GetValuesKey()] = "{}"
		default:
			texts[from.GetValuesKey()] = sensitive.Mask
		}
	}
	return stored(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": kindSecret, "metadata": map[string]any{"namespace": q.Namespace, "name": q.Name}, "stringData": texts,
	}})
}

// decoySecrets takes a Secret, or a list of them.
func decoySecrets(found runtime.Unstructured) (secrets []*unstructured.Unstructured, decoyed json.RawMessage) {
	list, ok := found.(*unstructured.UnstructuredList)
	if !ok {
		secret := &unstructured.Unstructured{Object: found.UnstructuredContent()}
		return []*unstructured.Unstructured{secret}, plain.Encode(rendered.Decoy(secret))
	}
	decoys := &unstructured.UnstructuredList{Object: list.Object}
	for _, secret := range list.Items {
		secrets = append(secrets, &secret)
		decoys.Items = append(decoys.Items, *rendered.Decoy(&secret))
	}
	return secrets, plain.Encode(decoys)
}
