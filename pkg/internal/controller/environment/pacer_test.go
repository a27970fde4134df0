package environment

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/rootcause"
)

func TestEachOfManyEnvironmentsWaitsOnceForItsSearch(t *testing.T) {
	var p pacer
	now := time.Now()
	var turns []time.Time
	for i := range 100 {
		again, ok := p.start(fmt.Sprint(i), time.Time{}, now)
		if ok != (i == 0) {
			t.Fatalf("environment %d: got %t", i, ok)
		}
		turns = append(turns, again)
	}
	p.done()
	for i := 1; i < len(turns); i++ {
		if _, ok := p.start(fmt.Sprint(i), time.Time{}, turns[i]); !ok || turns[i].Sub(now) != time.Duration(i)*searchGap {
			t.Fatalf("environment %d has its turn after %s, and may start: %t", i, turns[i].Sub(now), ok)
		}
		p.done()
	}
	if again, _ := p.start("99", time.Time{}, turns[99]); again.Sub(turns[99]) != rootcause.Pause {
		t.Errorf("a second search is due after %s", again.Sub(turns[99]))
	}
}

func TestSlowSearchesLeaveWorkersFree(t *testing.T) {
	var p pacer
	now := time.Now()
	for i := range searchesAtOnce + 1 {
		if _, ok := p.start(fmt.Sprint(i), time.Time{}, now.Add(time.Duration(i)*time.Second)); ok != (i < searchesAtOnce) {
			t.Errorf("search %d: got %t", i, ok)
		}
	}
}
