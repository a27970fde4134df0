package secrets

import (
	"encoding/base64"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func TestAValueIsMadeOncePerVersion(t *testing.T) {
	for name, c := range map[string]struct {
		want, made int
		have       string
		outcome    string
	}{
		"first":                {1, 0, "", "new"},
		"again":                {1, 1, "old", "kept"},
		"raised":               {2, 1, "old", "new"},
		"rolled back":          {1, 2, "old", "kept"},
		"adopted":              {3, 0, "old", "kept"},
		"missing":              {1, 1, "", "lost"},
		"missing, rolled back": {1, 2, "", "lost"},
		"missing, raised":      {2, 1, "", "new"},
	} {
		want, made := map[string]model.Generated{"key": {Length: 20, Version: c.want}}, versions{"key": c.made}
		have := values{"key": []byte(c.have), "dropped": []byte("stays")}
		if gone := lost(want, made, have); slices.Equal(gone, []string{"key"}) != (c.outcome == "lost") {
			t.Errorf("%s: lost %v", name, gone)
		}
		if c.outcome == "lost" {
			continue
		}
		next, record := generate(want, made, have)
		pattern := map[string]string{"new": `^[A-Za-z0-9]{20}$`, "kept": `^old$`}[c.outcome]
		if !regexp.MustCompile(pattern).Match(next["key"]) || record["key"] != max(c.want, c.made) || next["dropped"] == nil {
			t.Errorf("%s: got %q at %v, want it %s", name, next, record, c.outcome)
		}
	}
}

func TestWhatCannotBeTaken(t *testing.T) {
	copied := model.Secret{CopyFrom: &v1alpha1.SecretOrigin{Namespace: "shared", Name: "login"}}
	stored := model.Secret{Stored: map[string]string{"A": "a", "B": "b"}}
	for _, c := range []struct {
		secret   model.Secret
		original *corev1.Secret
		want     string
	}{
		{copied, nil, `secret "login" not found in namespace shared`},
		{copied, &corev1.Secret{Type: corev1.SecretTypeServiceAccountToken, Data: values{"token": []byte("x")}}, "is not copied"},
		{stored, nil, "stackbridge secret set dev a"},
		{stored, &corev1.Secret{Data: values{"a": []byte("x")}}, "stackbridge secret set dev b"},
	} {
		if got := take(c.secret, "dev", c.original); got.data != nil || !strings.Contains(got.missing.Message, c.want) {
			t.Errorf("got %v and %q, want only %q", slices.Collect(maps.Keys(got.data)), got.missing.Message, c.want)
		}
	}
}

func TestAnExternalSecretIsReadyOnlyWithThisSpecAndEveryKey(t *testing.T) {
	full := &corev1.Secret{Data: values{"A": nil}}
	for _, c := range []struct {
		status, reason, synced string
		secret                 *corev1.Secret
		want                   engine.Status
	}{
		{"True", "SecretSynced", "1-abc", full, engine.Ready},
		{"True", "SecretSynced", "12-abc", full, engine.Working},
		{"True", "SecretSynced", "1-abc", &corev1.Secret{}, engine.Unready},
		{"True", "SecretSynced", "1-abc", nil, engine.Unready},
		{"True", "SecretMissing", "1-abc", full, engine.Failing},
		{"False", "SecretSyncedError", "", full, engine.Failing},
		{"", "", "", full, engine.Working},
	} {
		var e externalSecret
		e.Generation = 1
		e.Spec.Data = []render.ExternalSecretData{{SecretKey: "A"}}
		e.Status.SyncedResourceVersion = c.synced
		if c.status != "" {
			e.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionStatus(c.status), Reason: c.reason}}
		}
		if got := e.judge(c.secret, "dev").Status; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestARefusalQuotesNoValue(t *testing.T) {
	const value = "mar\"ker\n"
	quoting := apierrors.NewBadRequest("denied: " + value + ` "mar\"ker\n" ` + base64.StdEncoding.EncodeToString([]byte(value)))
	err := scrub(quoting, values{"key": []byte(value)})
	if want := `denied: [secret] "[secret]" [secret]`; err.Error() != want || !apierrors.IsBadRequest(err) || errors.Unwrap(err) != nil {
		t.Errorf("got %q, want %q", err, want)
	}
}
