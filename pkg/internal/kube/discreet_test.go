package kube_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

func answering(err *apierrors.StatusError) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		status := err.Status()
		status.Kind = "Status"
		status.APIVersion = "v1"
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status)
	}
}

func TestADiscreetClientWithholdsAllButWhatIsSaidOfTheObject(t *testing.T) {
	const inner = "backend.internal.example"
	schema := &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: 500, Message: "field not declared in schema",
	}}
	for name, c := range map[string]struct {
		handler         http.HandlerFunc
		shown, withheld string
	}{
		"a cut connection": {handler: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, withheld: "127.0.0.1"},
		"a proxy": {
			handler:  func(w http.ResponseWriter, _ *http.Request) { http.Error(w, inner, http.StatusBadGateway) },
			withheld: inner,
		},
		"a webhook":        {handler: answering(apierrors.NewInternalError(errors.New("failed calling " + inner))), withheld: inner},
		"a refusal":        {handler: answering(apierrors.NewBadRequest("replicas must be positive")), shown: "replicas must be positive"},
		"an unknown field": {handler: answering(schema), shown: schema.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(c.handler)
			defer server.Close()
			unfiltered, err := kube.Client(&rest.Config{Host: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			var log strings.Builder
			live, ctx := kube.Discreet(unfiltered, slog.New(slog.NewTextHandler(&log, nil))), t.Context()
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "key"}}
			for _, err := range []error{
				live.Create(ctx, secret), live.Update(ctx, secret), live.Patch(ctx, secret, client.Merge), live.Delete(ctx, secret),
			} {
				switch {
				case err == nil:
					t.Error("the request succeeded")
				case c.withheld == "" && err.Error() != c.shown:
					t.Errorf("got %q, want %q", err, c.shown)
				case c.withheld != "" && (strings.Contains(err.Error(), c.withheld) || !strings.Contains(withheld.Cause(err), c.withheld)):
					t.Errorf("got %q, which withholds %q", err, withheld.Cause(err))
				}
			}
			if !strings.Contains(log.String(), c.withheld) {
				t.Errorf("the log lacks %q: %s", c.withheld, &log)
			}
		})
	}
}
