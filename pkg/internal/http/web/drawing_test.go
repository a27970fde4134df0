package web

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
)

func TestTheCriticalPathPassesThroughWhatDidNotChange(t *testing.T) {
	at := func(second int64) time.Time {
		if second == 0 {
			return time.Time{}
		}
		return time.Unix(second, 0)
	}
	ran := func(name string, from, to int64, after ...string) part {
		return part{
			Component: components.Component{Name: name, DependsOn: after},
			Status:    v1alpha1.ComponentStatus{StartedAt: at(from), ReadyAt: at(to)},
		}
	}
	parts := []part{ran("db", 1, 9), ran("cache", 1, 3), ran("other", 1, 10), ran("same", 0, 1, "db"), ran("api", 9, 0, "same", "cache")}
	got := timelineOf(v1alpha1.Revision{RequestedAt: at(1), Deadline: at(21)}, parts, at(13))
	text := fmt.Sprint(got.Critical, " ", len(got.Bars), " ", got.Bars[3].X, " ", got.Bars[3].Width, " ", got.Deadline)
	if text != "[db api] 4 40.0% 20.0% 100.0%" {
		t.Errorf("got %s", text)
	}

	g := graphOf(parts)
	if len(g.Edges) != 3 || g.Nodes[4].Name != "api" || g.Nodes[4].X+nodeWidth+graphMargin != g.Width {
		t.Errorf("the graph is %+v", g)
	}
}

func TestTheVerdictSaysWhatHasHappenedSince(t *testing.T) {
	type status = v1alpha1.EnvironmentStatus
	now := time.Now()
	for _, c := range []struct {
		status status
		want   string
		group  group
	}{
		{status{Phase: v1alpha1.PhaseReady, ReadyAt: now}, "Revision 0 is out", healthy},
		{status{Phase: v1alpha1.PhaseReady, ReadyAt: now, Warning: "unseen"}, "Revision 0 was out when last seen", problems},
		{
			status{Phase: v1alpha1.PhaseReady, ReadyAt: now, Health: v1alpha1.HealthDegraded},
			"Revision 0 is out, but not all of it runs", problems,
		},
		{status{Phase: v1alpha1.PhaseTimedOut}, "Revision 0 was not ready by its deadline", problems},
		{status{Phase: v1alpha1.PhaseTimedOut, ReadyAt: now}, "Revision 0, which was late, is out", healthy},
		{
			status{Phase: v1alpha1.PhaseRolledBack, Rollback: &v1alpha1.RollbackStatus{Phase: v1alpha1.PhaseReady}},
			"Revision 0 has been rolled back", held,
		},
		{
			status{Phase: v1alpha1.PhaseRolledBack, Rollback: &v1alpha1.RollbackStatus{Phase: v1alpha1.PhaseProgressing}},
			"Revision 0 is being rolled back", underWay,
		},
		{
			status{Phase: v1alpha1.PhaseRolledBack, Rollback: &v1alpha1.RollbackStatus{Restores: 4, Phase: v1alpha1.PhaseFailed}},
			"The rollback to revision 4 has not succeeded", problems,
		},
	} {
		if got := headline(c.status); got != c.want || groupOf(c.status) != c.group {
			t.Errorf("got %q in group %d, want %q in group %d", got, groupOf(c.status), c.want, c.group)
		}
	}
}

func TestWavesAreShownInOrder(t *testing.T) {
	shown := rollout{ByWave: map[int][]v1alpha1.RolloutTarget{
		10: {{Environment: "prod"}}, 2: {{Environment: "qa"}, {Environment: "dev"}}, 0: {{Environment: "old"}},
	}}
	f, err := newFrame(nil, page{template: "rollouts", Data: map[string]any{"Rollouts": []rollout{shown}, "Paging": paging{}}})
	got := fmt.Sprint(regexp.MustCompile(`No wave|Wave \d+|environments/\w+`).FindAllString(string(f.Live), -1))
	want := "[No wave environments/old Wave 2 environments/qa environments/dev Wave 10 environments/prod]"
	if err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
