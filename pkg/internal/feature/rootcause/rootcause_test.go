package rootcause

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

var start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// searches runs one a minute, each finding the given reason or none, with the state stored between them.
func searches(t *testing.T, failAfter time.Duration, reasons ...v1alpha1.Reason) (s State) {
	for i, reason := range reasons {
		var found []Cause
		if reason != "" {
			name, pod, _ := strings.Cut(string(reason), " in ")
			found = []Cause{{RootCause: v1alpha1.RootCause{Reason: v1alpha1.Reason(name)}, Node: "api", Pod: pod}}
		}
		search := Search{Revision: 1, FailAfter: failAfter, Now: start.Add(time.Duration(i) * time.Minute), Found: found}
		stored, err := json.Marshal(s.After(search))
		s = State{}
		if err != nil || json.Unmarshal(stored, &s) != nil {
			t.Fatal("the state cannot be stored")
		}
	}
	return s
}

func TestOnlyACauseThatStaysIsLasting(t *testing.T) {
	const crash, probe, down = v1alpha1.ReasonCrashLoop, v1alpha1.ReasonFailingProbe, v1alpha1.ReasonControllerDown
	for name, c := range map[string]struct {
		reasons []v1alpha1.Reason
		lasting bool
	}{
		"not yet":                  {[]v1alpha1.Reason{crash, crash}, false},
		"for long enough":          {[]v1alpha1.Reason{crash, crash, crash}, true},
		"with a break":             {[]v1alpha1.Reason{crash, "", crash}, false},
		"one after another":        {[]v1alpha1.Reason{v1alpha1.ReasonUnschedulable, v1alpha1.ReasonUnschedulable, probe}, false},
		"by turns":                 {[]v1alpha1.Reason{crash, probe, crash, probe, crash}, true},
		"now and then":             {[]v1alpha1.Reason{crash, probe, down, crash}, false},
		"in one Pod after another": {[]v1alpha1.Reason{probe + " in a", probe + " in b", probe + " in c"}, false},
		"no fault of a revision":   {[]v1alpha1.Reason{down, down, down}, false},
	} {
		if got := searches(t, 2*time.Minute, c.reasons...).ByNode(1)["api"].Lasting; got != c.lasting {
			t.Errorf("%s: got %t", name, got)
		}
	}
	if searches(t, 0, crash, crash, crash).ByNode(1)["api"].Lasting {
		t.Error("a cause is lasting without failAfter")
	}
}

func TestANewRevisionStartsAfresh(t *testing.T) {
	s := searches(t, time.Minute, v1alpha1.ReasonCrashLoop, v1alpha1.ReasonCrashLoop)
	if len(s.Of(1)) != 1 || s.Of(2) != nil || s.ByNode(2) != nil {
		t.Errorf("got %+v", s)
	}
	now := start.Add(time.Hour)
	next := s.After(Search{Revision: 2, FailAfter: time.Minute, Now: now, Found: []Cause{{RootCause: s.Causes[0].RootCause, Node: "api"}}})
	if c := next.Causes[0]; c.Lasting || !c.Since.Equal(now) {
		t.Errorf("got %+v", c)
	}
	if got := s.Only([]engine.ID{"web"}).Of(1); got != nil {
		t.Errorf("a node that is no longer in doubt keeps its cause: %+v", got)
	}
}

func TestASearchThatIsCutShortNeitherEndsNorConfirmsACause(t *testing.T) {
	s := searches(t, time.Minute, v1alpha1.ReasonCrashLoop)
	s = s.After(Search{Revision: 1, FailAfter: time.Minute, Now: start.Add(time.Hour), Unseen: []engine.ID{"api"}})
	if len(s.Causes) != 1 || s.Causes[0].Lasting {
		t.Errorf("got %+v", s)
	}
}

func TestSearchesThinOutWhileNothingChanges(t *testing.T) {
	s := searches(t, 0, v1alpha1.ReasonCrashLoop, v1alpha1.ReasonCrashLoop)
	pauses := map[time.Duration]time.Duration{time.Second: Pause, 100 * time.Second: 10 * time.Second, time.Hour: longestPause}
	for age, want := range pauses {
		now := start.Add(age)
		if got := s.Next(now, Idle).Sub(now); got != want {
			t.Errorf("after %s: got %s, want %s", age, got, want)
		}
		if got := s.Next(now, Queued).Sub(now); got != longestPause {
			t.Errorf("after %s in Flux's queue: got %s", age, got)
		}
		if got := s.Next(now, Active).Sub(now); got != Pause {
			t.Errorf("after %s, while Flux works: got %s", age, got)
		}
	}
}
