package secrets

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// finding explains a node that has failed with a problem. It has none of the message's words.
func finding(t *testing.T, problem engine.Problem) string {
	n := engine.Node{ID: "node", Kind: nodekind.Secret}
	found := why.Find(t.Context(), why.Subject{
		Scope: tree.Scope{Server: noCluster{}}, Name: "dev",
		Plan: engine.Plan{Nodes: []engine.Node{n}}, Inventory: engine.Inventory{n.ID: {Node: n}},
		State: engine.State{Nodes: map[engine.ID]engine.Progress{n.ID: {Failure: "Failed", Message: "lorem ipsum", Problem: problem}}},
	})[0]
	return fmt.Sprintf("%s: %s; %s", found.Reason, found.Summary, found.Next)
}

// noCluster has no objects.
type noCluster struct{ client.Client }

func (noCluster) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (noCluster) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, "")
}

func (noCluster) Create(context.Context, client.Object, ...client.CreateOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, "")
}

func TestWhyNamesEachFault(t *testing.T) {
	j := job{live: noCluster{}, target: driver.Target{Tenant: "default", Name: "dev"}}
	j.Name = "login"
	j.entry.Pending = engine.Apply
	j.entry.Spec = []byte(`{"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret"}`)
	applying := func(m maker, live *corev1.Secret) engine.Problem {
		_, err := m.apply(t.Context(), live)
		return driver.Refusal(err).Problem
	}
	copied := &recipe{j, model.Secret{CopyFrom: &v1alpha1.SecretOrigin{Namespace: "shared", Name: "login"}}}
	generated := &recipe{j, model.Secret{Generate: map[string]model.Generated{"key": {Version: 1}}}}
	generated.entry.Receipt = `{"key": 1}`
	loss, _ := generated.observe(t.Context(), nil)

	var fromStore externalSecret
	fromStore.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse}}
	fromStore.Spec.SecretStoreRef.Name = "vault"
	fromStore.Spec.Data = make([]render.ExternalSecretData, 1)
	fromStore.Spec.Data[0].RemoteRef.Key = "db"
	stored := fromStore
	stored.Annotations = map[string]string{render.AnnotationReads: "a, b"}

	const lost = "MissingSecret: Secret login has lost key; " +
		"restore the Secret from a backup, or raise the key's version to make a new value"
	for _, c := range []struct {
		problem engine.Problem
		want    string
	}{
		{applying(&recipe{j, model.Secret{Stored: map[string]string{"A": "a"}}}, nil),
			"MissingSecret: the stored secret a is not set; run: stackbridge secret set dev a"},
		{applying(copied, nil),
			"MissingSecret: Secret login, the original, does not exist in namespace shared; create it, or correct copyFrom"},
		{applying(generated, nil), lost},
		{loss.Problem, lost},
		{stored.judge(nil, "dev").Problem,
			"MissingSecret: External Secrets Operator cannot read a, b; see which are not set, with: stackbridge secret list dev"},
		{fromStore.judge(nil, "dev").Problem,
			"MissingSecret: External Secrets Operator cannot read db; see that the store vault is ready, and has these keys"},
		{applying(external{job: j}, nil),
			"ControllerDown: External Secrets Operator is not installed; install it, or use copyFrom or generate"},
		{applying(copied, &corev1.Secret{}), "Rejected: Secret/login is somebody else's; delete it, or run: stackbridge adopt dev"},
	} {
		if got := finding(t, c.problem); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
