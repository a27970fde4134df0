package stages_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/stages"
)

const soak = 30 * time.Minute

// clocked plays a source and one target, a minute at a time.
type clocked struct {
	stages.Source
	start, now, healthySince time.Time
	unfit                    map[int]string
	// promoted has each promotion as REVISION@MINUTE.
	promoted []string
	last     stages.Choice
}

func newClocked() *clocked {
	start := time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)
	c := &clocked{Source: stages.Source{Name: "dev", SeenSince: start}, start: start, now: start}
	c.release(v1alpha1.PhaseReady)
	return c
}

// release makes a revision, and gives it a phase.
func (c *clocked) release(phase v1alpha1.Phase) {
	c.Revisions = slices.Insert(c.Revisions, 0, v1alpha1.Revision{Number: c.Active.Number + 1, RequestedAt: c.now})
	c.conclude(phase)
}

func (c *clocked) conclude(phase v1alpha1.Phase) {
	r := &c.Revisions[0]
	r.Phase = phase
	c.Health = v1alpha1.HealthUnknown
	if phase != v1alpha1.PhaseProgressing {
		r.FinishedAt = c.now
		c.Health = v1alpha1.HealthHealthy
	}
	if phase == v1alpha1.PhaseReady {
		r.ReadyAt = c.now
	}
	c.Active = *r
}

func (c *clocked) rollBack() {
	c.Revisions[0].UndoneBy = c.Active.Number + 1
	c.release(v1alpha1.PhaseProgressing)
	c.Revisions[0].Cause = v1alpha1.CauseRollback
	c.Revisions[0].Restores = c.Active.Number - 2
	c.conclude(v1alpha1.PhaseReady)
}

func (c *clocked) look() {
	c.healthySince = c.HealthySince(c.healthySince, c.now)
	c.last = c.Choose(c.healthySince, soak, func(number int) string { return c.unfit[number] }, c.now)
	if due := c.last.Due; due != 0 {
		c.promoted = append(c.promoted, fmt.Sprintf("%d@%.0f", due, c.now.Sub(c.start).Minutes()))
		c.Revisions = slices.DeleteFunc(c.Revisions, func(r v1alpha1.Revision) bool { return r.Number <= due })
	}
}

func (c *clocked) pass(minutes int) {
	for range minutes {
		c.SeenUntil = c.now
		c.look()
		c.now = c.now.Add(time.Minute)
	}
}

func TestWhenARevisionGoesOn(t *testing.T) {
	for name, test := range map[string]struct {
		// atTen happens ten minutes after revision 1 was Ready.
		atTen func(*clocked)
		want  string
	}{
		"at the end of its soak": {func(*clocked) {}, "[1@30]"},
		"though it was replaced": {func(c *clocked) { c.release(v1alpha1.PhaseReady) }, "[1@30 2@40]"},
		"a release is no break": {func(c *clocked) {
			c.release(v1alpha1.PhaseProgressing)
			c.pass(5)
			c.conclude(v1alpha1.PhaseReady)
		}, "[1@30 2@45]"},
		"not while nothing shows the source Healthy": {func(c *clocked) {
			c.release(v1alpha1.PhaseProgressing)
			c.pass(25)
			c.conclude(v1alpha1.PhaseReady)
		}, "[1@35 2@65]"},
		"anew after it was Degraded": {func(c *clocked) { c.lapse(v1alpha1.HealthDegraded) }, "[1@42]"},
		"anew after it was Unknown":  {func(c *clocked) { c.lapse(v1alpha1.HealthUnknown) }, "[1@42]"},
		"anew after a gap in sight":  {func(c *clocked) { c.SeenSince = c.now }, "[1@40]"},
		"not after a failure":        {func(c *clocked) { c.release(v1alpha1.PhaseFailed) }, "[]"},
		"anew after a failure that nobody saw": {func(c *clocked) {
			c.release(v1alpha1.PhaseTimedOut)
			c.release(v1alpha1.PhaseReady)
		}, "[3@40]"},
		"anew after a rollback to it": {func(c *clocked) {
			c.release(v1alpha1.PhaseReady)
			c.rollBack()
		}, "[1@40]"},
		"past one that is unfit": {func(c *clocked) {
			c.unfit = map[int]string{1: "rejected"}
			c.release(v1alpha1.PhaseReady)
		}, "[2@40]"},
	} {
		c := newClocked()
		c.pass(10)
		test.atTen(c)
		c.pass(90)
		if got := fmt.Sprint(c.promoted); got != test.want {
			t.Errorf("%s: promoted %s, want %s", name, got, test.want)
		}
	}
}

func (c *clocked) lapse(health v1alpha1.Health) {
	c.Health = health
	c.pass(2)
	c.Health = v1alpha1.HealthHealthy
}

func TestChangesThatComeFasterThanTheSoakStarveNothing(t *testing.T) {
	c := newClocked()
	for range 6 {
		c.pass(8)
		c.release(v1alpha1.PhaseProgressing)
		c.pass(2)
		c.conclude(v1alpha1.PhaseReady)
	}
	if got := fmt.Sprint(c.promoted); got != "[1@30 2@40 3@50]" {
		t.Errorf("promoted %s", got)
	}
}

func TestASoakEndsOnlyWithASightOfTheCluster(t *testing.T) {
	c := newClocked()
	c.pass(30)
	if end := c.start.Add(soak); c.last.Status.Until != end || c.last.WakeAt != end || c.last.Status.Revision != 1 {
		t.Errorf("before the end: %+v", c.last)
	}
	c.now = c.now.Add(time.Hour)
	c.look()
	if c.last.Due != 0 || !c.last.WakeAt.After(c.now) {
		t.Errorf("unseen: %+v", c.last)
	}
}

func content(api, web string) stages.Content {
	return stages.ContentOf(v1alpha1.Cargo{
		StackVersion: 1, Parameters: map[string]v1alpha1.Value{"api": v1alpha1.Value(api), "web": v1alpha1.Value(web)},
	})
}

func TestAChangeIsKnownAgainUntilAPartOfItIsCorrected(t *testing.T) {
	one, both := content("2", "1").Beyond(content("1", "1")), content("2", "2").Beyond(content("1", "1"))
	got := []bool{
		content("2", "3").Has(one), content("3", "1").Has(one), content("2", "2").Has(both), content("3", "2").Has(both),
		content("1", "1").Has(nil),
	}
	if want := []bool{true, false, true, false, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMakersAreThoseSinceWhatTheTargetHas(t *testing.T) {
	history := []stages.Content{
		content("3", "2"), content("3", "2"), content("2", "2"), content("2", "1"), content("1", "1"), content("0", "1"),
	}
	for had, want := range map[[2]string]string{{"1", "1"}: "[1 2 3]", {"1", "2"}: "[1 3]", {"3", "2"}: "[]", {"9", "2"}: "[1 3 4 5]"} {
		got := stages.Makers(content(had[0], had[1]), len(history), func(i int) stages.Content { return history[i] })
		if fmt.Sprint(got) != want {
			t.Errorf("a target with %v: got %v, want %s", had, got, want)
		}
	}
}
