package springconfig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig/springtest"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
)

// finding explains a node that has failed with a problem. It has none of the message's words.
func finding(t *testing.T, problem engine.Problem) string {
	n := engine.Node{ID: "node", Kind: nodekind.Config}
	found := why.Find(t.Context(), why.Subject{
		Scope: tree.Scope{Server: noCluster{}}, Name: "dev",
		Plan: engine.Plan{Nodes: []engine.Node{n}}, Inventory: engine.Inventory{n.ID: {Node: n}},
		State: engine.State{Nodes: map[engine.ID]engine.Progress{n.ID: {Failure: "Failed", Message: "lorem ipsum", Problem: problem}}},
	})[0]
	return fmt.Sprintf("%s: %s; %s", found.Reason, found.Summary, found.Next)
}

// noCluster has no objects.
type noCluster struct{ kube.Client }

func (noCluster) List(context.Context, kube.ObjectList, ...kube.ListOption) error { return nil }

func TestWhyNamesEachFault(t *testing.T) {
	file := func(text string) func(*site) { return func(s *site) { s.write("beta/deployment.yaml", text) } }
	refusing := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }
	for _, c := range []struct {
		reason  string
		arrange func(*site)
	}{
		{"BadCredentials", func(s *site) { s.on("", refusing) }},
		{"BadCredentials", func(s *site) {
			s.query.SecretRef = "login"
			s.secrets["login"] = map[string]string{"cert.pem": "half"}
		}},
		{"MissingSource", func(s *site) { s.query.File = "other.yaml" }},
		{"MissingSource", func(s *site) { s.write("cluster.yml", "") }},
		{"TemplateError", file(configMap + "${port}")},
		{"TemplateError", func(s *site) { s.write("beta.yml", "tag: 'a${b}'") }},
		{"TemplateError", file("")},
		{"TemplateError", file("{")},
		{"TemplateError", file("a: b")},
		{"ConfigServer", func(s *site) { s.write("beta.yml", "tag: '<n/a>'") }},
		{"ConfigServer", (*site).Shut},
	} {
		s := newSite(t, springtest.Options{})
		c.arrange(s)
		_, err := s.ask(t.Context())
		if got, want := finding(t, problemOf(err)), c.reason+": "+err.Error(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	unread := func(cause error) error {
		secrets := func(context.Context, string) (map[string][]byte, error) { return nil, cause }
		_, err := shared.fetch(t.Context(), model.ConfigQuery{SecretRef: "login"}, secrets, nil)
		return err
	}
	for reason, err := range map[string]error{
		"MissingSecret": unread(apierrors.NewNotFound(corev1.Resource("secrets"), "login")),
		"Forbidden":     unread(apierrors.NewForbidden(corev1.Resource("secrets"), "login", errors.New("no"))),
		"ConfigServer":  artifact.Answer{}.Check(),
	} {
		if got, want := finding(t, problemOf(err)), reason+": "+err.Error(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got := problemOf(errStore); got != (engine.Problem{}) {
		t.Errorf("the config server is blamed for the database: %+v", got)
	}
}
