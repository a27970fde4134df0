package springconfig_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

// tracking is one tracker in a scripted world, on a fake clock.
type tracking struct {
	t      *testing.T
	driver *springconfig.Pollers
	target driver.Target
	entry  engine.Entry

	mu sync.Mutex
	// served is NAME=VERSION for each application, or "down".
	served                string
	stored                map[string]artifact.Answer
	fetches, saves, wakes int
}

func track(t *testing.T, interval string, test func(*tracking)) {
	synctest.Test(t, func(t *testing.T) {
		w := &tracking{t: t, served: "alpha=1 beta=1", stored: map[string]artifact.Answer{}}
		w.entry.Node = engine.Node{
			ID: "track", Spec: fmt.Appendf(nil, `{"spec": {"interval": %q}}`, interval), Tracks: v1alpha1.FloatingRef{URL: "config"},
		}
		w.target.Namespace = "dev"
		w.driver = springconfig.NewPollers(t.Context(), w)
		test(w)
	})
}

func (w *tracking) Fetch(context.Context, driver.Target, model.ConfigQuery, []string) (artifact.Answer, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fetches++
	if w.served == "down" {
		return nil, errors.New("down")
	}
	answer := artifact.Answer{}
	for item := range strings.FieldsSeq(w.served) {
		name, version, _ := strings.Cut(item, "=")
		answer[name] = artifact.Set{name: json.RawMessage(version)}
	}
	return answer, nil
}

func (w *tracking) Load(_ context.Context, _ driver.Target, pin v1alpha1.Pin) (artifact.Answer, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stored[pin.Resolved], nil
}

func (w *tracking) Save(_ context.Context, _ driver.Target, answer artifact.Answer) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stored[answer.Digest()] = answer
	w.saves++
	return nil
}

func (w *tracking) Wake(string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wakes++
}

func (w *tracking) serve(applications string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.served = applications
}

func (w *tracking) observe() engine.Observation {
	observed, err := w.driver.Observe(w.t.Context(), w.target, []engine.Entry{w.entry}, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	return observed[w.entry.ID]
}

// after lets time pass, and compares the stored answer or the problem that a reconcile then sees.
func (w *tracking) after(d time.Duration, want string) string {
	w.t.Helper()
	w.observe()
	time.Sleep(d)
	synctest.Wait()
	o := w.observe()
	var seen []string
	for _, name := range slices.Sorted(maps.Keys(w.stored[o.SourceRevision])) {
		seen = append(seen, fmt.Sprintf("%s=%s", name, w.stored[o.SourceRevision][name][name]))
	}
	if got := strings.Join(seen, " ") + o.Message; !strings.HasPrefix(got, want) || o.Message == "" && got != want {
		w.t.Fatalf("got %q, want %q", got, want)
	}
	return o.SourceRevision
}

func (w *tracking) counts(want string) {
	w.t.Helper()
	if got := fmt.Sprintf("%d fetches, %d saves, %d wakes", w.fetches, w.saves, w.wakes); got != want {
		w.t.Fatalf("got %s, want %s", got, want)
	}
}

func (w *tracking) refresh(applications ...string) {
	w.target.Refresh = w.target.Refresh.Add(time.Second)
	w.target.RefreshScopes = pins.Scopes{{Ref: w.entry.Tracks, Applications: applications}}
}

func TestAnUnchangedPollStoresNothingAndWakesNobody(t *testing.T) {
	track(t, "10s", func(w *tracking) {
		w.after(time.Minute, "alpha=1 beta=1")
		w.counts("7 fetches, 1 saves, 1 wakes")
		w.serve("down")
		w.after(time.Minute, "down")
		w.counts("13 fetches, 1 saves, 2 wakes")
		w.serve("")
		w.after(10*time.Second, "no application would be left")
		w.serve("alpha=2")
		w.after(10*time.Second, "alpha=2")

		w.entry.Removing = true
		w.after(time.Hour, "")
		w.counts("15 fetches, 2 saves, 4 wakes")
	})
}

func TestOnceIsUntilItSucceeds(t *testing.T) {
	track(t, "0s", func(w *tracking) {
		// This is how a server finds a tracker after a restart.
		w.after(time.Hour, "asking the config server")
		w.counts("0 fetches, 0 saves, 0 wakes")

		w.serve("down")
		w.entry.Unpinned = true
		w.after(time.Second, "down")
		w.serve("alpha=1")
		w.after(5*time.Second, "alpha=1")
		w.serve("alpha=2")
		w.after(time.Hour, "alpha=1")
		w.refresh()
		w.after(0, "alpha=2")
	})
}

func TestNarrowedRefreshesDoNotPutOffThePoll(t *testing.T) {
	track(t, "10s", func(w *tracking) {
		w.target.Pins = []v1alpha1.Pin{{FloatingRef: w.entry.Tracks, Resolved: w.after(0, "alpha=1 beta=1")}}
		w.serve("alpha=2 beta=2")
		for range 2 {
			w.refresh("alpha")
			w.after(6*time.Second, "alpha=2 beta=1")
		}
		w.target.Refresh = time.Time{}
		w.after(0, "alpha=2 beta=2")
	})
}

func TestApplicationsCannotShareAnObject(t *testing.T) {
	shared := artifact.Set{"ConfigMap/common": json.RawMessage("{}")}
	if err := (artifact.Answer{"alpha": shared, "beta": shared}).Check(); err == nil ||
		!strings.Contains(err.Error(), "beta: application alpha has ConfigMap/common too") {
		t.Errorf("got %v", err)
	}
}

func TestANarrowedRefreshTakesOnlyWhatItNames(t *testing.T) {
	track(t, "10s", func(w *tracking) {
		w.target.Pins = []v1alpha1.Pin{{FloatingRef: w.entry.Tracks, Resolved: w.after(0, "alpha=1 beta=1")}}
		w.serve("alpha=2 gamma=2")
		for application, want := range map[string]string{"alpha": "alpha=2 beta=1", "beta": "alpha=1", "gamma": "alpha=1 beta=1 gamma=2"} {
			w.refresh(application)
			// Polls go on meanwhile, and must not pass for its answer.
			w.after(time.Minute, want)
		}
		w.target.Refresh = time.Time{}
		w.after(0, "alpha=2 gamma=2")
	})
}
