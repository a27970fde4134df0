package causes

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/test/harness"
)

// startServers returns the placeholders that cases share, each followed by its text.
func startServers(t *testing.T, rig *harness.Rig) []string {
	t.Helper()
	door, err := rig.BasicDoor()
	harness.Check(t, err)
	door.Shut()

	webhook := httptest.NewTLSServer(http.HandlerFunc(deny))
	t.Cleanup(webhook.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})

	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise) // never fails
	return []string{
		"@GIT@", rig.Git,
		"@CHARTS@", rig.Charts,
		"@CLOSED@", door.URL, // refuses connections
		"@WEBHOOK@", webhook.URL, // an admission webhook that denies all
		"@WEBHOOK_CA@", base64.StdEncoding.EncodeToString(certificate),
		"@NOISE@", base64.StdEncoding.EncodeToString(noise), // does not compress below 1 MiB
	}
}

func deny(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "a Pod needs the label team"}}
	review.Request = nil
	_ = json.NewEncoder(w).Encode(review) // the API server reports a reply that is cut short
}
