package cli

import (
	"maps"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/retention"
)

func TestServeRefusesBadTargetsAndRepeatsNoSecret(t *testing.T) {
	const (
		url, secret, flux = "STACKBRIDGE_NOTIFY_WEBHOOK_URL", "STACKBRIDGE_NOTIFY_WEBHOOK_SECRET", "STACKBRIDGE_NOTIFY_FLUX_URL"
		address, key      = "http://127.0.0.1:1/hunter2", "hunter2hunter2hunter2hunter2hunter2hunte"
	)
	for _, c := range []struct {
		env  map[string]string
		want string
	}{
		{map[string]string{url: address}, "a webhook needs " + secret},
		{map[string]string{secret: "whsec_" + key}, secret + ": has no effect without " + url},
		{map[string]string{url: address, secret: key}, secret + ": must be whsec_"},
		{map[string]string{url: address, secret: "whsec_hunter22"}, "openssl rand"},
		{map[string]string{url: address, secret: "whsec_" + key + " whsec_hunter2!"}, secret + ": must be whsec_"},
		{map[string]string{url: "127.0.0.1/hunter2", secret: "whsec_" + key}, url + ": must be a URL"},
		{map[string]string{flux: "http://me:hunter2%zz@127.0.0.1"}, flux + ": must be a URL"},
	} {
		sh := serverShell(t)
		maps.Copy(sh.env, c.env)
		sh.run(2, "serve").complains(c.want).hides("hunter2")
		sh.run(0, "serve --help").hides("hunter2")
	}
}

func TestRetentionTakesCountsAndZero(t *testing.T) {
	sh := serverShell(t)
	if got := sh.settings("--keep-revisions 0").Retention; got != (retention.Policy{RevisionDays: 90, EventDays: 90}) {
		t.Errorf("got %+v", got)
	}
	for _, bad := range []string{"-1", "90d", "100001"} {
		sh.env["STACKBRIDGE_KEEP_EVENT_DAYS"] = bad
		sh.run(2, "serve").complains("STACKBRIDGE_KEEP_EVENT_DAYS: must be a whole number")
	}
}
