package cli

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func atGate(phase v1alpha1.Phase, message string) v1alpha1.EnvironmentStatus {
	s := status(phase, component("api", "Failed", "in the revision that runs"))
	s.Message = message
	s.Gate = &v1alpha1.GateStatus{}
	s.Deadline = time.Time{}
	return s
}

func TestWaitSaysOnceWhatIsAwaitedAndCountsFromThePassing(t *testing.T) {
	two, ready := atGate("AwaitingApproval", "waits for 2 approvals"), status("Ready")
	ready.PassedAt = ready.RequestedAt.Add(40 * time.Second)
	script{"GET preprod/status": {
		two, two, 503, two, atGate("AwaitingApproval", "waits for 1 more approval"), atGate("AwaitingWindow", "waits for the window"),
		status("Progressing"), ready,
	}}.shell(t).run(0, "wait preprod").prints(
		"preprod: revision 4 AwaitingApproval",
		"preprod: waits for 2 approvals",
		"preprod: still trying: the server answered 503 Service Unavailable",
		"preprod: waits for 1 more approval",
		"preprod: revision 4 AwaitingWindow",
		"preprod: waits for the window",
		"preprod: revision 4 Progressing, 10m left",
		"preprod: revision 4 Ready after 2s",
	)
}

func TestATimeoutOfTheWaitHidesNoVerdict(t *testing.T) {
	held := atGate("AwaitingApproval", "waits for 1 approval")
	for name, test := range map[string]struct {
		other any
		code  int
		want  string
	}{
		"ready":     {status("Ready"), 4, "Go on waiting with: stackbridge wait preprod --revision 4"},
		"under way": {starting(), 4, "b: after 0s, revision 4 is still Progressing\n  db Progressing: installing"},
		"timed out": {status("TimedOut"), 3, "b: revision 4 timed out"},
		"rejected":  {atGate("Rejected", "rejected by ann: no"), 1, "b: revision 4 was rejected by ann: no"},
	} {
		t.Run(name, func(t *testing.T) {
			script{
				"POST /api/v1/apply": {v1alpha1.ApplyResult{Revisions: []v1alpha1.RevisionRef{
					{Environment: "a", Revision: 4}, {Environment: "b", Revision: 4},
				}}},
				"GET a/status": {held},
				"GET b/status": {test.other},
			}.shell(t).run(test.code, "apply -f - --wait --timeout 1ms", both).
				complains("a: after 0s, revision 4 is still AwaitingApproval: waits for 1 approval", test.want)
		})
	}
}

func TestDeletionsAndRolloutsHaveATimeoutToo(t *testing.T) {
	sh := script{
		"DELETE preprod": {202}, "GET preprod/status": {status("Deleting")},
		"GET /api/v1/tenants/default/rollouts/7": {v1alpha1.Rollout{
			Number: 7, Phase: v1alpha1.RolloutRunning, Approvals: []v1alpha1.Approval{{By: "ann", Reason: "fine"}},
			Targets: []v1alpha1.RolloutTarget{{Environment: "prod", Phase: v1alpha1.TargetWaiting, Message: "waits for 1 more approval"}},
		}},
	}.shell(t)
	sh.run(4, "delete environment preprod --wait --timeout 1ms").complains("it is still being deleted")
	sh.run(4, "rollout status 7 --wait --timeout 1ms").mentions("Waiting", "1 waiting", "APPROVED-BY", "fine").
		complains("prod still waits: waits for 1 more approval", "stackbridge rollout status 7 --wait")
	sh.run(2, "set preprod a=1 --timeout 5m").complains("add --wait")
	sh.run(2, "wait preprod --timeout soon").complains("is not a duration")
}
