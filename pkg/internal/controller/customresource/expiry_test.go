package customresource

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func TestAnExpiredResourceIsLeftOutUntilItsSpecChanges(t *testing.T) {
	s := arranged(func(s fixture) {
		s.dev.stored = service.DocumentStatus{Expiry: service.Expiry{Document: s.dev.document}}
		s.shop.edit(newStack)
	})
	if together, alone := s.plan(); !slices.Equal(together, []*resource{s.shop}) || len(alone) > 0 {
		t.Errorf("the plan is %v, then %v", together, alone)
	}
	if v := s.conditionOf(s.dev); v.state != stalled || v.reason != reasonExpired {
		t.Errorf("the condition is %+v", v)
	}
	s.dev.edit(newDev)
	if _, alone := s.plan(); !slices.Equal(alone, []*resource{s.dev}) {
		t.Errorf("after a change, the plan has %v", alone)
	}
}

func TestAResourceStaysExpiredWhenARestoreHasLostItsExpiry(t *testing.T) {
	s := arranged(func(s fixture) {
		s.dev.stored = service.DocumentStatus{Expiry: service.Expiry{Document: s.dev.document}}
	})
	told := s.conditionOf(s.dev)
	s.dev.status = s.dev.statusWith(told)
	s.dev.stored = service.DocumentStatus{}
	if _, alone := s.plan(); len(alone) > 0 || s.conditionOf(s.dev) != told {
		t.Errorf("the plan has %v, and the condition is %+v", alone, s.conditionOf(s.dev))
	}
	s.dev.edit(newDev)
	if _, alone := s.plan(); !slices.Equal(alone, []*resource{s.dev}) {
		t.Errorf("after a change, the plan has %v", alone)
	}
}
