package real_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// pushStore has each tag serve its name and the catalogs, of which 1.2 lacks the full one.
func pushStore(t *testing.T) {
	both := []string{"sample", "full"}
	for tag, catalogs := range map[string][]string{"1.0": both, "1.1": both, "1.2": {"sample"}, "1.3": both} {
		image, err := sandbox.Busybox(t.Context())
		harness.Check(t, err)
		image.Texts["/www/index.html"] = "version " + tag
		for _, catalog := range catalogs {
			image.Texts["/www/catalog/"+catalog] = "the " + catalog + " catalog\n"
		}
		harness.Check(t, rig.PushImage(t.Context(), "registry.example.com/store/web:"+tag, image))
	}
}

// This follows docs/production.md, with short soaks, and a window that opens within two minutes.
func TestTheGuideTakesAVersionFromDevToProd(t *testing.T) {
	t.Parallel()
	pushStore(t)
	staging, prod := rig.NamedEnv(t, harness.Direct, "store-staging"), rig.NamedEnv(t, harness.Direct, "store-prod")
	berlin, err := time.LoadLocation("Europe/Berlin")
	harness.Check(t, err)
	var opens time.Time
	guide := prod.Guide("production.md")
	guide.Edit = func(text string) string {
		if strings.Contains(text, "cron:") {
			opens = time.Now().Add(100 * time.Second).Truncate(time.Minute).In(berlin)
		}
		text = regexp.MustCompile(`([ =])(dev|staging|prod)\b`).ReplaceAllString(text, "${1}store-$2")
		cron := fmt.Sprintf("%d %d * * *", opens.Minute(), opens.Hour())
		return strings.NewReplacer("soak: 30m", "soak: 3s", "soak: 1h", "soak: 3s", "0 9 * * 1-4", cron).Replace(text)
	}
	guide.Next("apply -f stack.yaml -f prod.yaml")
	guide.Next("apply -f stack.yaml").Says("smoke")
	guide.Next("apply -f stages.yaml")
	guide.Next("apply -f prod.yaml --wait")
	guide.Next("status prod").Says("Ready")
	guide.Next("token create")
	web := prod.ServiceURL("web", 8080)
	before := prod.Status().ActiveRevision

	guide.Next("set dev tag=1.1")
	prod.Await("the promotion", func(s harness.Status) bool { return s.Phase == "AwaitingApproval" })
	staging.AwaitAnswer(staging.ServiceURL("web", 8080), "version 1.1")
	staging.Stackbridge("logs", staging.Name, "smoke").Exits(harness.Done).Says("the full catalog")
	prod.AwaitAnswer(web, "version 1.0")
	approved := guide.Next("approve prod").Says("store/web:1.0", "store/web:1.1", "token:default/developer")
	// On a slow machine the window may have opened by now.
	if s := prod.Status(); time.Now().Before(opens) {
		approved.Says("waits for the window that opens on " + opens.Format("Mon 2006-01-02 15:04 MST"))
		if s.Phase != "AwaitingWindow" || s.ActiveRevision != before {
			t.Fatalf("before its window, prod is %s and runs revision %d", s.Phase, s.ActiveRevision)
		}
		t.Logf("it waits for its window for %s", time.Until(opens).Round(time.Second))
	}
	guide.Next("wait prod").Says("token:default/release-manager", "read the diff")
	prod.AwaitAnswer(web, "version 1.1")
	shipped := prod.History()[0]
	if shipped.Phase != "Ready" || shipped.PassedAt.Before(opens) {
		t.Errorf("revision %d is %s, and passed the gate at %s; the window opened at %s",
			shipped.Number, shipped.Phase, shipped.PassedAt, opens)
	}

	guide.Next("set dev tag=1.2")
	staging.Await("the rollback", func(s harness.Status) bool { return s.Phase == "Failed" && s.Rollback.Phase == "Ready" })
	guide.Next("logs staging smoke").Says("404")
	staging.AwaitAnswer(staging.ServiceURL("web", 8080), "version 1.1")

	// The next version has passed both soaks when it arrives, so 1.2 has had the time to.
	prod.Stackbridge("set", "store-dev", "tag=1.3", "--wait").Exits(harness.Done)
	next := prod.Await("the next promotion", func(s harness.Status) bool { return s.Phase == "AwaitingApproval" })
	prod.Stackbridge("get", "environment", prod.Name, "--revision", fmt.Sprint(shipped.Number+1)).Exits(harness.Done).Says(`tag: "1.3"`)
	if next.RequestedRevision != shipped.Number+1 || next.ActiveRevision != shipped.Number {
		t.Errorf("after revision %d, prod runs %d, and %d waits", shipped.Number, next.ActiveRevision, next.RequestedRevision)
	}
}
