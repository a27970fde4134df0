package logs

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

func TestNoLogIsShownUntilItsMaskerHasHadItsTurn(t *testing.T) {
	s, pod := newSecrets(nil, sensitive.Known{}, 1<<10), &corev1.Pod{}
	s.add(map[string]bool{"hunter2": true})
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.learn(over, []container{{pod: pod}})[pod]; !errors.Is(err, errBusy) {
		t.Errorf("without a turn: %v", err)
	}
	err := s.learn(t.Context(), []container{{pod: pod}})[pod]
	if got := s.masker.Load().Message("hunter2"); err != nil || got != sensitive.Mask {
		t.Errorf("with a turn: %q, %v", got, err)
	}
}
