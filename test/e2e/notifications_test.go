package e2e_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const webhookKey = "a key that only these tests know"

type notification struct {
	ID, Type, Summary, Message string
	Revision, Restores         int
}

// verified reads a notification as a receiver should.
func verified(t *testing.T, post harness.Post) (n notification) {
	t.Helper()
	mac := hmac.New(sha256.New, []byte(webhookKey))
	fmt.Fprintf(mac, "%s.%s.%s", post.Header.Get("webhook-id"), post.Header.Get("webhook-timestamp"), post.Body)
	equal(t, "signature", post.Header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	harness.Check(t, json.Unmarshal(post.Body, &n))
	equal(t, "id", n.ID, post.Header.Get("webhook-id"))
	return n
}

func TestNotificationsOutlastAnOutageAndARestart(t *testing.T) {
	env := parallelEnv(t)
	hook, flux := harness.NewReceiver(t), harness.NewReceiver(t)
	secret := base64.StdEncoding.EncodeToString([]byte(webhookKey))
	env.UseOwnServer(sandbox.ServerOptions{Env: []string{
		"STACKBRIDGE_NOTIFY_WEBHOOK_URL=" + hook.URL + "/unspoken", "STACKBRIDGE_NOTIFY_WEBHOOK_SECRET=whsec_" + secret,
		"STACKBRIDGE_NOTIFY_FLUX_URL=" + flux.URL,
	}})
	next := func(kind string, revision int) notification {
		t.Helper()
		n := verified(t, hook.Taken())
		equal(t, "notification", fmt.Sprint(n.Type, " ", n.Revision), fmt.Sprint(kind, " ", revision))
		return n
	}

	hook.Down.Store(true)
	env.Components["app"] = overlay("")
	env.Spec["onFailure"] = "rollback"
	env.Deploy()
	env.AwaitHealth("Healthy")
	refused := verified(t, hook.Refused())
	contains(t, "Flux's event", string(flux.Taken().Body), `"name":"default.`+env.Name+`"`)
	harness.Eventually(t, "the refusal in the log", func() bool {
		return strings.Contains(env.Server.Logged(t), "503 Service Unavailable")
	})
	env.Server.Stop()
	hook.Down.Store(false)
	harness.Check(t, env.Server.Start(t.Context()))
	equal(t, "the repeated notification", next("revision.ready", 1), refused)

	env.Kubectl("annotate", "--overwrite", "pod", "-l", "app=app", harness.PodState+"=crash")
	contains(t, "message", next("health.degraded", 1).Message, "Deployment/app")
	env.Kubectl("annotate", "pod", "-l", "app=app", harness.PodState+"-")
	next("health.healthy", 1)
	env.Stackbridge("events").Exits(harness.Done).Says("Degraded")

	env.Components["bad"] = chart("replicas: -1")
	env.Apply("--wait").Exits(harness.Failed)
	contains(t, "message", next("revision.failed", 2).Message, "replicas")
	rollback := next("revision.ready", 3)
	equal(t, "restores", rollback.Restores, 1)
	equal(t, "summary", rollback.Summary, "default/"+env.Name+": revision 3, a rollback to revision 1, is Ready")

	// A follower that cannot be rendered fails without becoming active.
	env.Parameters["unheardOf"] = "{type: string}"
	stack, _, _ := strings.Cut(readFile(t, env.File()), "---")
	env.ApplyText(stack).Exits(harness.Done)
	contains(t, "message", next("revision.failed", 4).Message, "unheardOf")

	log := env.Server.Logged(t)
	equal(t, "secrets in the log", strings.Count(log, secret)+strings.Count(log, "unspoken"), 0)
}
