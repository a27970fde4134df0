package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const environments = "/api/v1/tenants/default/environments/"

// script stands in for a server with a controller. Each route gives its replies in
// order, and repeats the last. A number is an HTTP status, and all else is sent as JSON.
type script map[string][]any

func (s script) shell(t *testing.T) *shell {
	var mu sync.Mutex
	return serving(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		route := r.Method + " " + strings.TrimPrefix(r.URL.Path, environments)
		if body, _ := io.ReadAll(r.Body); r.Header.Get("Content-Type") == "application/json" {
			route += " " + string(body)
		}
		replies := s[route]
		if len(replies) == 0 {
			t.Errorf("unexpected request %s", route)
			return
		}
		s[route] = replies[min(1, len(replies)-1):]
		switch reply := replies[0].(type) {
		case int:
			w.WriteHeader(reply)
		case v1alpha1.EnvironmentStatus:
			reply.Cursor = strconv.Itoa(len(replies))
			_ = json.NewEncoder(w).Encode(reply)
		default:
			_ = json.NewEncoder(w).Encode(reply)
		}
	}))
}

// status is revision 4 of preprod, with ten minutes left.
func status(phase v1alpha1.Phase, components ...v1alpha1.ComponentStatus) v1alpha1.EnvironmentStatus {
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	s := v1alpha1.EnvironmentStatus{
		Tenant: "default", Name: "preprod", Stack: "shop", StackVersion: 2, Cluster: "local", Namespace: "preprod",
		RequestedRevision: 4, ActiveRevision: 4, Phase: phase, Health: v1alpha1.HealthUnknown, Components: components,
		RequestedAt: noon, ObservedAt: noon.Add(5 * time.Minute), Deadline: noon.Add(15 * time.Minute),
	}
	if phase == v1alpha1.PhaseReady {
		s.ReadyAt = noon.Add(42 * time.Second)
	}
	return s
}

func component(name string, phase v1alpha1.Phase, message string, blockedBy ...string) v1alpha1.ComponentStatus {
	return v1alpha1.ComponentStatus{Name: name, Phase: phase, Message: message, Health: v1alpha1.HealthUnknown, BlockedBy: blockedBy}
}

func starting() v1alpha1.EnvironmentStatus {
	return status("Progressing", component("db", "Progressing", "installing"), component("api", "Waiting", "waiting for db"))
}

func failed() v1alpha1.EnvironmentStatus {
	s := status("Failed", component("db", "Failed", "template: line 3\nnil pointer"), component("api", "Blocked", "blocked by db", "db"))
	s.Message = "db: template: line 3\nnil pointer"
	return s
}

func TestWaitingInAPipePrintsEachChangeAndOutlastsARestart(t *testing.T) {
	script{"GET preprod/status": {
		starting(), 503, starting(), status("Ready", component("db", "Ready", ""), component("api", "Ready", "")),
	}}.shell(t).run(0, "wait preprod").prints(
		"preprod: revision 4 Progressing, 10m left",
		"preprod: db Progressing: installing",
		"preprod: api Waiting: waiting for db",
		"preprod: still trying: the server answered 503 Service Unavailable",
		"preprod: db Ready",
		"preprod: api Ready",
		"preprod: revision 4 Ready after 42s",
	)
}

func TestAFailureGivesFluxsMessageAndWhatItBlocks(t *testing.T) {
	sh := script{"GET preprod/status": {failed()}}.shell(t)
	const want = `Error: preprod: revision 4 failed
  db Failed: template: line 3
    nil pointer
    blocks: api
Apply a fix, or try again with: stackbridge retry preprod
`
	if got := sh.run(1, "wait preprod").stderr; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	var last v1alpha1.EnvironmentStatus
	printed := sh.run(1, "wait preprod -o json").complains(want).stdout
	if err := json.Unmarshal([]byte(printed), &last); err != nil || last.Phase != "Failed" {
		t.Errorf("standard output has %+v (%v)", last, err)
	}
	sh.run(0, "status preprod").prints(
		"Environment:  preprod",
		"Stack:        shop, version 2",
		"Cluster:      local, namespace preprod",
		"Revision:     4, requested 2026-01-02T12:00:00Z",
		"Phase:        Failed",
		"Message:      db: template: line 3 nil pointer",
		"Health:       Unknown",
		"",
		"COMPONENT  PHASE    HEALTH   MESSAGE",
		"db         Failed   Unknown  template: line 3 nil pointer",
		"api        Blocked  Unknown  blocked by db",
	)
}

func TestApplyExitsWithTheWorstVerdict(t *testing.T) {
	overdue := starting()
	overdue.ObservedAt = overdue.Deadline.Add(time.Minute)
	for name, test := range map[string]struct {
		a, b  any
		code  int
		wants []string
	}{
		"ready":     {status("Ready"), status("Ready"), 0, nil},
		"timed out": {status("Ready"), status("TimedOut"), 3, []string{"b: revision 4 timed out"}},
		"overdue": {overdue, status("Ready"), 3, []string{
			"a: revision 4 is past its deadline, with no verdict\n  db Progressing: installing",
		}},
		"failed":     {failed(), status("TimedOut"), 1, []string{"a: revision 4 failed", "b: revision 4 timed out"}},
		"superseded": {status("TimedOut"), status("Superseded"), 1, []string{"b: revision 4 is Superseded"}},
		"unknown":    {status("Ready"), status("Paused"), 1, []string{"b: revision 4 is Paused"}},
		"deleted":    {status("Ready"), 404, 1, []string{"b has no verdict"}},
	} {
		t.Run(name, func(t *testing.T) {
			script{
				"POST /api/v1/apply": {v1alpha1.ApplyResult{Revisions: []v1alpha1.RevisionRef{
					{Environment: "a", Revision: 4}, {Environment: "b", Revision: 4},
				}}},
				"GET a/status": {test.a},
				"GET b/status": {test.b},
			}.shell(t).run(test.code, "apply -f - --wait", both).complains(test.wants...)
		})
	}
}

func TestDeleteWaitsUntilTheEnvironmentIsGone(t *testing.T) {
	deleting := status("Deleting", component("db", "Deleting", "uninstalling"))
	stuck := deleting
	stuck.ObservedAt = stuck.Deadline.Add(time.Second)
	sh := script{"DELETE preprod": {202}, "GET preprod/status": {deleting, stuck, deleting, deleting, 404}}.shell(t)
	sh.run(3, "delete environment preprod --wait").complains("preprod is not gone at its deadline", "db Deleting: uninstalling")
	sh.run(0, "delete environment preprod --wait").prints(
		"Environment preprod is being deleted",
		"preprod: Deleting, 10m left",
		"preprod: db Deleting: uninstalling",
		"Environment preprod deleted",
	)
}

func TestAdoptAsksFirst(t *testing.T) {
	const adopt = `POST preprod/adoption {"mark":"theirs"}`
	routes := script{"GET preprod/adoption": {v1alpha1.Adoption{
		Namespace: "preprod", Reason: "it has no mark", Mark: "theirs",
		Changes: []v1alpha1.ObjectChange{{Object: "HelmRelease/api", Action: "update"}},
	}}}
	sh := routes.shell(t)
	sh.run(2, "adopt preprod", "yes\n").complains("pass --yes").
		prints("Namespace preprod: it has no mark", "", "ACTION  OBJECT", "update  HelmRelease/api", "")
	sh.screen = size{80, 24}
	sh.run(1, "adopt preprod", "\n").complains("Adopt it? [y/N]", "nothing was adopted")
	sh.run(1, "adopt preprod")

	routes[adopt] = []any{v1alpha1.RevisionRef{Environment: "preprod", Revision: 5, New: true}, v1alpha1.RevisionRef{}}
	sh.run(0, "adopt preprod", "Y\n").mentions("preprod: revision 5 requested")
	sh.screen = size{}
	sh.run(0, "adopt preprod --yes").mentions("Environment preprod is being deleted")
}

func TestAFailedTakeoverAdvisesOnTheRightTenant(t *testing.T) {
	const preprod = "/api/v1/tenants/pay/environments/preprod"
	failed := status("Failed")
	failed.Tenant = "pay"
	script{
		"GET " + preprod + "/adoption": {v1alpha1.Adoption{
			Reason: "it has no mark", Mark: "theirs", Handovers: []v1alpha1.Handover{{Component: "api"}},
		}},
		"POST " + preprod + `/adoption {"mark":"theirs"}`: {v1alpha1.RevisionRef{Tenant: "pay", Environment: "preprod", Revision: 4}},
		"GET " + preprod + "/status":                      {failed},
	}.shell(t).run(1, "adopt preprod -n pay --yes").
		complains("Go on with stackbridge retry preprod -n pay, or go back with stackbridge delete environment preprod -n pay --orphan.")
}

func TestTheServersTextCannotSteerTheTerminal(t *testing.T) {
	const codes = "a\x1b]0;title\a\u009b2J\r\u202eb"
	s := status("Failed", component(codes, "Failed", codes))
	s.Message = codes + "!"
	s.Warning = codes
	s.Namespace = codes
	sh := script{
		"GET preprod/status":    {s},
		"GET preprod/revisions": {v1alpha1.List[v1alpha1.Revision]{Items: []v1alpha1.Revision{{Message: codes, RequestedBy: codes}}}},
	}.shell(t)
	for _, sh.screen = range []size{{}, {200, 24}} {
		for line, code := range map[string]int{"wait": 1, "status": 0, "status -o json": 0, "status -o yaml": 0, "history": 0} {
			sh.run(code, line+" preprod").mentions("title").hides("\x1b]").hides("\a").hides("\u009b").hides("\r\u202e").hides("\u202e")
		}
	}
}
