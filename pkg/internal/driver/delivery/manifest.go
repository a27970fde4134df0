package delivery

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// manifest is the object that a node asks for.
type manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec,omitempty"`
	RoleRef           json.RawMessage `json:"roleRef,omitempty"`
	Subjects          json.RawMessage `json:"subjects,omitempty"`
}

func wanted(n engine.Node) (manifest, error) {
	var m manifest
	if err := json.Unmarshal(n.Spec, &m); err != nil {
		return m, fmt.Errorf("reading the stored %s: %w", n.ID, err)
	}
	return m, nil
}

// read returns the object that stands in m's place, or nil.
func (m manifest) read(ctx context.Context, from client.Reader) (client.Object, error) {
	return read(ctx, from, m.Kind, m.Namespace, m.Name)
}

func read(ctx context.Context, from client.Reader, kind, namespace, name string) (client.Object, error) {
	obj, err := kube.New(kind)
	if err != nil {
		return nil, err
	}
	return driver.Get(ctx, from, client.ObjectKey{Namespace: namespace, Name: name}, obj)
}

// fingerprint hashes the parts of live that m has a say in. It is taken from
// the live object, so defaults and admission webhooks do not look like edits.
func (m manifest) fingerprint(live client.Object) string {
	var content map[string]any
	if m.Spec != nil {
		content = specOf(live)
		// People may suspend.
		delete(content, "suspend")
	} else if m.RoleRef != nil {
		all, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
		content = map[string]any{"roleRef": all["roleRef"], "subjects": all["subjects"]}
	}
	only := func(ours, all map[string]string) map[string]string {
		kept := make(map[string]string, len(ours))
		for key := range ours {
			kept[key] = all[key]
		}
		return kept
	}
	data, _ := json.Marshal([]any{content, only(m.Labels, live.GetLabels()), only(m.Annotations, live.GetAnnotations())})
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// specOf converts the spec alone, because a status is many times as large. It is nil for a kind without one.
func specOf(live client.Object) (spec map[string]any) {
	if field := reflect.ValueOf(live).Elem().FieldByName("Spec"); field.IsValid() {
		spec, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(field.Addr().Interface())
	}
	return spec
}

// isOurs holds for any Namespace, whose mark has been checked before anything else.
func isOurs(live client.Object) bool {
	_, namespace := live.(*corev1.Namespace)
	return namespace || live.GetLabels()[render.LabelManagedBy] == render.Manager || digestOf(live) != "" || Shielded(live)
}

func digestOf(live client.Object) string { return live.GetAnnotations()[v1alpha1.AnnotationDigest] }

// receipt describes the object as a write left it.
type receipt struct{ version, fingerprint string }

func (r receipt) encode() engine.Receipt { return engine.Receipt(r.version + "/" + r.fingerprint) }

func readReceipt(encoded engine.Receipt) (r receipt) {
	r.version, r.fingerprint, _ = strings.Cut(string(encoded), "/")
	return r
}

// precedes reports whether obj is at least as new as the write.
func (r receipt) precedes(obj client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(r.version, obj.GetResourceVersion())
	return err == nil && order <= 0
}
