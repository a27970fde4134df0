package helmstore

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// record is a revision with one hook, whose events are a JSON list's items.
func record(version int, description, events, phase string) corev1.Secret {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	fmt.Fprintf(zip,
		`{"info": {"description": %q}, "hooks": [{"kind": "Job", "name": "schema", "events": [%s], "last_run": {"phase": %q}}]}`,
		description, events, phase)
	_ = zip.Close()
	return corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"version": strconv.Itoa(version)}},
		Data:       map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, packed.Bytes())},
	}
}

func TestWhichHooksAnUpgradeHasSkipped(t *testing.T) {
	const failed, install, both = "Release failed", `"post-install"`, `"post-install", "post-upgrade"`
	upgrade := record(2, upgraded, install, "")
	for name, c := range map[string]struct {
		records []corev1.Secret
		want    string
	}{
		"one that failed":             {[]corev1.Secret{upgrade, record(1, failed, install, HookFailed)}, "[Job/schema]"},
		"one that was never reached":  {[]corev1.Secret{record(1, failed, install, ""), upgrade}, "[Job/schema]"},
		"one that ran before a fault": {[]corev1.Secret{record(1, failed, install, HookSucceeded), upgrade}, "[]"},
		"one that an upgrade runs":    {[]corev1.Secret{record(1, failed, both, HookFailed), record(2, upgraded, both, "")}, "[]"},
		"after a good install":        {[]corev1.Secret{record(1, installed, install, ""), upgrade}, "[]"},
		"one that only the install has": {
			[]corev1.Secret{record(1, failed, install, HookFailed), record(2, upgraded, "", "")}, "[Job/schema]",
		},
		"after a second install": {
			[]corev1.Secret{record(1, failed, install, HookFailed), record(2, installed, install, HookSucceeded)}, "[]",
		},
		"with the install pruned": {
			[]corev1.Secret{record(5, failed, install, ""), record(6, upgraded, install, "")}, "[Job/schema]",
		},
		"pruned after a success": {[]corev1.Secret{record(5, upgraded, install, ""), record(6, upgraded, install, "")}, "[]"},
		"with no upgrade":        {[]corev1.Secret{record(1, failed, install, HookFailed)}, "[]"},
	} {
		if got, err := SkippedHooks(c.records); err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, got, err, c.want)
		}
	}
}
