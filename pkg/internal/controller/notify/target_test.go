package notify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestSignaturesMatchTheExampleOfStandardWebhooks(t *testing.T) {
	keys, err := ParseKeys("whsec_" + strings.Repeat("A", 32) + " whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	must(t, err)
	header := keys.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", time.Unix(1614265330, 0), []byte(`{"test": 2432232314}`))
	signatures := strings.Split(header.Get("webhook-signature"), " ")
	if len(signatures) != 2 || signatures[0] == signatures[1] || signatures[1] != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Errorf("got %q", signatures)
	}
}

func TestARedirectIsAFailure(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	target, err := Webhook(serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), nil)
	must(t, err)
	if err := target.send(t.Context(), v1alpha1.Notification{}); err == nil || !strings.Contains(err.Error(), "set the final URL") {
		t.Errorf("got %v", err)
	}
}

func TestAFailureDoesNotRepeatTheAddress(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	target, err := Webhook(address+"/hunter2?token=hunter2", nil)
	must(t, err)
	if err := target.send(t.Context(), v1alpha1.Notification{}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyFluxMeansADuplicateBy429(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	flux, err := Flux(address, "home")
	must(t, err)
	must(t, flux.send(t.Context(), v1alpha1.Notification{}))
	hook, err := Webhook(address, nil)
	must(t, err)
	if hook.send(t.Context(), v1alpha1.Notification{}) == nil {
		t.Error("a webhook's 429 passes for success")
	}
}

func TestTheEventThatFluxGets(t *testing.T) {
	received := make(chan any, 1)
	flux, err := Flux(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		var event any
		_ = json.NewDecoder(r.Body).Decode(&event)
		received <- event
	}), "home")
	must(t, err)
	must(t, flux.send(t.Context(), v1alpha1.Notification{
		ID: "msg_1", Type: v1alpha1.NotificationFailed, Timestamp: time.Unix(0, 0).UTC(),
		Summary: "shop/prod: revision 7 failed", Message: "api: no chart",
		Tenant: "shop", Environment: "prod", Stack: "web", Cluster: "east", Revision: 7, RequestedBy: "ada",
	}))
	var want any
	must(t, json.Unmarshal([]byte(`{
		"involvedObject": {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
			"namespace": "home", "name": "shop.prod"},
		"severity": "error", "reason": "RevisionFailed", "timestamp": "1970-01-01T00:00:00Z",
		"message": "shop/prod: revision 7 failed\napi: no chart", "reportingController": "stackbridge",
		"metadata": {
			"kustomize.toolkit.fluxcd.io/token": "msg_1", "event.toolkit.fluxcd.io/id": "msg_1",
			"event.toolkit.fluxcd.io/tenant": "shop", "event.toolkit.fluxcd.io/environment": "prod",
			"event.toolkit.fluxcd.io/stack": "web", "event.toolkit.fluxcd.io/cluster": "east",
			"event.toolkit.fluxcd.io/revisionNumber": "7", "event.toolkit.fluxcd.io/requestedBy": "ada"
		}}`), &want))
	if diff := cmp.Diff(want, <-received); diff != "" {
		t.Error(diff)
	}
}

// notification-controller drops an event without a severity.
func TestEachTypeHasItsDocumentedTermsForFlux(t *testing.T) {
	source, err := os.ReadFile("../../../api/v1alpha1/notification.go")
	must(t, err)
	page, err := os.ReadFile("../../../../docs/notifications.md")
	must(t, err)
	types := regexp.MustCompile(`NotificationType = "(.*)"`).FindAllSubmatch(source, -1)
	if len(types) != len(fluxTerms) {
		t.Errorf("there are %d types, and terms for %d", len(types), len(fluxTerms))
	}
	for _, match := range types {
		event := eventOf(v1alpha1.Notification{Type: v1alpha1.NotificationType(match[1])}, "home")
		if row := fmt.Sprintf("`%s` .* `%s` . %s ", match[1], event.Reason, event.Severity); !regexp.MustCompile(row).Match(page) {
			t.Errorf("no row is like %s", row)
		}
	}
}
