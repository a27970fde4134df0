package engine_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestARejectedSpecIsHeldUntilTheNextRevision(t *testing.T) {
	s := begin(t, release("api", "1"))
	s.plan()
	s.in.Inventory["api"] = s.in.Inventory["api"].Refused(engine.Refusal{Status: engine.Stalled, Message: "denied"})
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseFailed, "api failed: denied")
	s.does(nothing)

	s.revise(release("db", "1"), release("api", "2", "db"))
	s.does("apply db")
	s.revise(release("api", "1"))
	s.does("apply api")
}

func TestRetainOutlastsARevisionThatNeverHadAPass(t *testing.T) {
	db := release("db", "1")
	kept := db
	kept.Retain = true
	for name, plan := range map[string]engine.Plan{"enabled": {Nodes: []engine.Node{kept}}, "disabled": {Retain: []string{"db"}}} {
		s := running(t, db)
		s.in.Inventory = s.in.Inventory.Retaining(plan)
		s.revise()
		s.plan()
		if len(s.last.Writes) != 1 || !s.last.Writes[0].Retain {
			t.Errorf("%s: the steps are %+v", name, s.last.Writes)
		}
	}
}

func TestAdoptionPutsNothingBackFromAnOldInventory(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1", "db"), release("job", "1"))
	backup := s.in.Inventory
	s.revise(release("db", "1"), release("api", "2", "db"))
	s.does("apply api")
	s.ready("api")
	s.does("remove job")
	delete(s.objects, "job")

	s.in.Inventory = backup
	s.plan()
	s.in.Inventory = backup.Adopting(s.in.Observed)
	s.revise(release("db", "3"), release("api", "3", "db"))
	s.does("apply db")
	s.does(nothing)
	s.ready("db")
	s.does("apply api")
}
