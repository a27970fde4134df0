package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const rolloutRows = 10

type rollout struct {
	v1alpha1.Rollout
	URL     string
	State   string
	Deploys bool
	// Approves is set if a target waits, and the visitor may approve.
	Approves bool
	Done     int
	// ByWave has the targets by the number of their wave, which is the order that a template ranges in.
	ByWave map[int][]v1alpha1.RolloutTarget
}

func rolloutsPage(ctx context.Context, v *visit) (page, error) {
	all, err := eachTenant(ctx, v, v.Rollouts)
	slices.SortStableFunc(all, unfinishedFirst)
	var data struct {
		Rollouts []rollout
		Paging   paging
	}
	all, data.Paging = paged(all, rolloutRows, v.request.URL.Query())
	for _, r := range all {
		deploys, err := v.MayRollout(ctx, v1alpha1.RoleDeployer, r.Tenant, r.Ref())
		if err != nil {
			return page{}, err
		}
		shown := rollout{
			Rollout: r, URL: tenantURL(r.Tenant, "rollouts", r.Ref()), Deploys: deploys,
			Done: len(r.In(v1alpha1.TargetDone)), State: string(r.Phase), ByWave: map[int][]v1alpha1.RolloutTarget{},
		}
		if !r.Phase.Finished() && len(r.In(v1alpha1.TargetWaiting)) > 0 {
			if shown.Approves, err = v.MayRollout(ctx, v1alpha1.RoleApprover, r.Tenant, r.Ref()); err != nil {
				return page{}, err
			}
		}
		if r.Phase == v1alpha1.RolloutDone && !r.Succeeded() {
			shown.State = incomplete
		}
		for _, t := range r.Targets {
			shown.ByWave[t.Wave] = append(shown.ByWave[t.Wave], t)
		}
		data.Rollouts = append(data.Rollouts, shown)
	}
	return page{Title: "Rollouts", Section: "rollouts", template: "rollouts", Data: data, follows: service.Change.ConcernsRollouts}, err
}

// unfinishedFirst puts the newest first among those that are alike.
func unfinishedFirst(a, b v1alpha1.Rollout) int {
	switch {
	case a.Phase.Finished() == b.Phase.Finished():
		return b.StartedAt.Compare(a.StartedAt)
	case a.Phase.Finished():
		return 1
	}
	return -1
}

// pauseOrResumePage pauses a rollout, or resumes it.
func pauseOrResumePage(ctx context.Context, v *visit) (page, error) {
	verb := v.request.PathValue("verb")
	if verb != "pause" && verb != "resume" {
		return missing(ctx, v)
	}
	r, err := v.Rollout(ctx, v.tenant(), v.name(), "", 0)
	if err != nil {
		return page{}, err
	}
	if deploys, err := v.MayRollout(ctx, v1alpha1.RoleDeployer, r.Tenant, r.Ref()); !deploys {
		return notDeployer(r.Tenant), err
	}
	// A resume must not undo a halt, or somebody's later pause, that it has not shown.
	f := &form{
		Heading: fmt.Sprintf("%s rollout %d", sentence(verb), r.Number), Verb: sentence(verb), Back: Root + "rollouts",
		Stamp: digest([]byte(string(r.Phase) + r.Message)),
	}
	f.Intro = "Targets that are under way are still judged."
	outlook := "These wait until it is resumed: "
	if verb == "resume" {
		f.Intro = fmt.Sprintf("It is %s. %s", strings.ToLower(string(r.Phase)), sentence(r.Message))
		outlook = "These are released, wave by wave: "
	}
	f.Effect = &effect{Notes: []string{"Every target has had its turn."}}
	if pending := r.In(v1alpha1.TargetPending); len(pending) > 0 {
		f.Effect.Notes[0] = outlook + strings.Join(pending, ", ") + "."
	}
	f.fill(v)
	switch stale := service.SameRollout(v.field("stamp")).Check(f.Stamp); {
	case !f.confirmed(v):
		return f.page("rollouts", 0), nil
	case verb == "pause":
		_, err = v.PauseRollout(ctx, r.Tenant, r.Ref())
	case stale != nil:
		f.Problems = []string{stale.Error()}
		return f.page("rollouts", http.StatusPreconditionFailed), nil //nolint:nilerr // The page shows it.
	default:
		_, err = v.ResumeRollout(ctx, r.Tenant, r.Ref(), v1alpha1.ResumeRolloutRequest{})
	}
	return page{redirect: f.Back}, err
}
