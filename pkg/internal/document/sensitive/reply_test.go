package sensitive_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

func TestASecretIsMaskedInWhatIsMadeOfIt(t *testing.T) {
	const secret, host = "lowsecret13", "lowsecret13.example.com"
	status := v1alpha1.EnvironmentStatus{
		URLs: []string{"http://" + host}, Leftovers: []v1alpha1.Leftover{{Kind: v1alpha1.LeftoverHost, Name: host}},
		Components: []v1alpha1.ComponentStatus{
			{Contents: v1alpha1.Contents{Images: []string{"app/" + secret, "app/other:1"}, Hosts: []string{host}}},
		},
	}
	sensitive.Known{}.Learn(plain.Decode([]byte(`{"password": "` + secret + `"}`))).Masker().Reply(&status)
	if shown, _ := json.Marshal(status); strings.Contains(string(shown), secret) || !strings.Contains(string(shown), "app/other:1") {
		t.Errorf("a viewer gets %s", shown)
	}
}

func TestAReasonOfOneWordIsMaskedUnlessItIsAnEnum(t *testing.T) {
	const word = string(v1alpha1.ReasonSuspended)
	reply := struct {
		Author  v1alpha1.Author
		Finding v1alpha1.Diagnosis
	}{v1alpha1.Author{Origin: v1alpha1.Origin{Reason: word}}, v1alpha1.Diagnosis{Reason: v1alpha1.ReasonSuspended}}
	sensitive.Known{}.WithSecrets(word).Masker().Reply(&reply)
	if reply.Author.Reason != sensitive.Mask || reply.Finding.Reason != v1alpha1.ReasonSuspended {
		t.Errorf("a viewer gets %+v", reply)
	}
}
