package aws

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestNoPassWaitsForAWS(t *testing.T) {
	s := newFixture(t)
	// Every call hangs for as long as this is held.
	s.script(func() {
		s.apply("A")
		for range 10 {
			s.pass()
		}
	})
	if got := s.message(); got != "waiting for CloudFormation" {
		t.Errorf("got %q", got)
	}
	s.ready()
}

func TestEnvironmentsShareOneLimiter(t *testing.T) {
	s := newFixture(t)
	// The burst is all that there is.
	s.pace.calls = rate.Every(24 * time.Hour)
	s.pace.quick = time.Hour
	s.pace.slow = time.Hour
	s.restart()

	// Each stack takes at least three calls, so all but a few are turned away.
	const environments = 100
	entries := make([]engine.Entry, environments)
	for i := range entries {
		entries[i] = engine.Entry{Node: stackNode(fmt.Sprint("stack-", i), "A"), Pending: engine.Apply}
	}
	for late := time.After(giveUp); ; {
		waiting := 0
		for i, e := range entries {
			target := s.target
			target.Namespace = fmt.Sprint("namespace-", i)
			switch refusal := s.driver.Write(t.Context(), target, e).Refusal; {
			case refusal == nil:
			case refusal.Status != engine.Working:
				t.Fatalf("a full limiter fails a stack: %+v", refusal)
			case !strings.Contains(refusal.Message, errCrowded.Error()):
				waiting++
			}
		}
		if waiting == 0 {
			break
		}
		select {
		case <-s.woken:
		case <-late:
			t.Fatalf("%d environments have no answer", waiting)
		}
	}
	if n := s.count("GetCallerIdentity", "DescribeStacks", "CreateStack"); n != burst {
		t.Errorf("got %d calls, want %d", n, burst)
	}
}
