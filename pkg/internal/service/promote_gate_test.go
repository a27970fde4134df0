package service_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// person is f as an admin of the given name.
func (f stage) person(name string) stage {
	f.Session = f.svc.As(access.With(name, v1alpha1.RoleAdmin, v1alpha1.AllTenants))
	return f
}

// setGuarded has ann's v2 waiting at the gate of prod, as revision 2.
func setGuarded(t *testing.T) stage {
	f := setPipeline(t)
	f.put(after("prod", "staging", "approval: {count: 1}"))
	f.person("ann").reach("v2")
	f.shows("prod")
	f.waitsInProd(2, "ann")
	return f
}

func (f stage) waitsInProd(number int, authors ...string) {
	f.Helper()
	waiting := f.statusOf("prod").Gate.Waiting
	if waiting == nil {
		f.Fatalf("nothing waits, and the promotion %s", f.statusOf("prod").Promotion)
	}
	f.same([]any{waiting.Revision, waiting.Authors}, []any{number, authors})
}

func (f stage) approveProd() error {
	return second(f.Approve(f.Context(), "default", "prod", v1alpha1.ReviewRequest{}))
}

func TestNobodyApprovesTheirChangeAfterItHasTravelled(t *testing.T) {
	f := setGuarded(t)
	f.person("bob").reach("v3")
	f.person("cat").give("staging", "size", "2")
	f.ready("staging")
	f.person("dan").reach("v4")
	f.shows("prod", "it follows revision 2 of prod, which waits at the gate")
	f.fails(f.person("ann").approveProd(), service.ErrForbidden)
	f.must(f.person("bob").approveProd())
	f.shows("prod", "which is Progressing")
	f.ready("prod")
	f.shows("prod")
	f.waitsInProd(3, "dan", "bob")
	f.shows("prod", "of revision 5 from staging is Waiting: it has yet to pass the gate of prod")
}

func TestAfterARejectionOnlyAnotherChangeComes(t *testing.T) {
	f := setGuarded(t)
	f.must(second(f.Reject(f.Context(), "default", "prod", v1alpha1.ReviewRequest{})))
	f.give("staging", "size", "2")
	f.ready("staging")
	f.shows("prod", "Blocked", "was rejected in prod, as revision 2")
	f.person("bob").reach("v3")
	f.flow()
	f.waitsInProd(3, "bob", "ann")

	// A person may still ask for it, and nothing withdraws that.
	f.must(second(f.Promote(f.Context(), "default", "prod", v1alpha1.PromoteRequest{From: "staging", Revision: 2})))
	f.flow()
	f.must(f.person("cat").approveProd())
	f.runsTag("prod", "v2")
}

func TestWhatIsRolledBackUpstreamIsWithdrawnFromTheGate(t *testing.T) {
	for name, look := range map[string]func(stage){
		"by the loop": stage.flow,
		"by the gate": func(f stage) { f.must(f.AdvanceGate(f.Context(), "default", "prod")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setGuarded(t)
			f.undoLast("dev")
			f.fails(f.approveProd(), service.ErrConflict, "about to be withdrawn", "was rolled back in dev")
			look(f)
			f.same(f.statusOf("prod").Phase, v1alpha1.PhaseRejected)
			f.shows("prod", "of revision 2 from staging is Blocked", "rolled back in dev")

			// No approver has turned it down, so it comes again with the rollback taken back.
			resume := v1alpha1.ResumeRequest{Selection: v1alpha1.Selection{Environments: []string{"dev"}}}
			f.must(second(f.Resume(f.Context(), "default", resume)))
			f.ready("dev")
			f.flow()
			f.waitsInProd(3, "ann")
			f.runsTag("prod", "v2")
		})
	}
}

func TestTheGoodRevisionThatWasPassedOverTakesThePlaceOfAWithdrawnOne(t *testing.T) {
	f := setPipeline(t)
	f.put(after("prod", "staging", "approval: {count: 1}"))
	f.tag("staging", "good")
	f.tag("staging", "bad")
	f.flow()
	f.runsTag("prod", "bad")
	f.undoLast("staging")
	f.flow()
	f.flow()
	f.waitsInProd(3, "tester")
	f.runsTag("prod", "good")
}

func TestAnOvertakenPromotionIsWithdrawnToo(t *testing.T) {
	f := setGuarded(t)
	fix := v1alpha1.HotfixRequest{Parameters: map[string]v1alpha1.Value{"size": v1alpha1.Value("2")}, Reason: "load"}
	f.must(second(f.Hotfix(f.Context(), "default", "prod", fix)))
	f.undoLast("staging")
	f.flow()
	f.same(f.overrides("prod"), "parameters.size=2")
	f.must(f.person("bob").approveProd())
	f.ready("prod")
	f.must(f.AdvanceGate(f.Context(), "default", "prod"))
	f.runsTag("prod", "1.10")
}
