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
	return pack(version, fmt.Sprintf(
		`{"info": {"description": %q}, "hooks": [{"kind": "Job", "name": "schema", "events": [%s], "last_run": {"phase": %q}}]}`,
		description, events, phase))
}

func pack(version int, release string) corev1.Secret {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	fmt.Fprint(zip, release)
	_ = zip.Close()
	return corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"version": strconv.Itoa(version)}},
		Data:       map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, packed.Bytes())},
	}
}

func TestWhichHooksAnUpgradeHasSkipped(t *testing.T) {
	const failed, install, both = "Release failed", `"post-install"`, `"post-install", "post-upgrade"`
	upgrade := record(2, upgraded, install, "")
	left := record(1, failed, install, HookFailed)
	left.Labels["status"] = "failed"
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
		"half deleted":           {[]corev1.Secret{left}, "[Job/schema]"},
		"being installed again":  {[]corev1.Secret{record(1, "Initial install underway", install, HookRunning)}, "[]"},
		"with no records":        {nil, "[]"},
	} {
		if got, err := SkippedHooks(c.records); err != nil || fmt.Sprint(got.Hooks) != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, got, err, c.want)
		}
	}
}

func TestWhenAFailedInstallSaysNothingOfTheUpgrade(t *testing.T) {
	const release = `{"info": {"description": %q}, "chart": {"metadata": {"version": %q}}, "config": {"tag": %q}}`
	upgrade := pack(2, fmt.Sprintf(release, upgraded, "1.0.0", "v1"))
	for _, c := range []struct {
		cause, version, tag string
		want                bool
	}{
		{"context deadline exceeded", "1.0.0", "v1", false},
		{"context deadline exceeded", "0.9.0", "v1", true},
		{"context deadline exceeded", "1.0.0", "v0", true},
		{"context canceled", "1.0.0", "v1", true},
	} {
		install := pack(1, fmt.Sprintf(release, `Release "app" failed: `+c.cause, c.version, c.tag))
		if got, err := SkippedHooks([]corev1.Secret{install, upgrade}); err != nil || got.Untried != c.want {
			t.Errorf("%+v: got %t and %v", c, got.Untried, err)
		}
	}
}
