package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const (
	rolloutsPath = "/tenants/{tenant}/rollouts"
	rolloutPath  = rolloutsPath + "/{name}"
)

func (s *Server) rolloutRoutes() {
	answer(s, operation("promote", "POST "+environmentPath+"/promote", "Give an environment what another one runs"),
		posted(s, (*service.Session).Promote))
	answer(s, operation("startRollout", "POST "+rolloutsPath, "Carry a change to many environments, in waves"),
		func(ctx context.Context, in *withBody[v1alpha1.RolloutRequest]) (v1alpha1.Rollout, error) {
			return s.session(ctx).StartRollout(ctx, in.tenant, in.Body)
		})
	list(s, operation("listRollouts", "GET "+rolloutsPath, "List recent and unfinished rollouts, newest first"),
		ofTenant(s, (*service.Session).Rollouts))
	answer(s, operation("getRollout", "GET "+rolloutPath, "Read where a rollout stands, or wait for that to change"), s.rollout)
	answer(s, operation("pauseRollout", "POST "+rolloutPath+"/pause", "Release no further target"),
		named(s, (*service.Session).PauseRollout))
	answer(s, operation("resumeRollout", "POST "+rolloutPath+"/resume", "Let a paused or halted rollout go on"),
		posted(s, (*service.Session).ResumeRollout))
	answer(s, operation("abortRollout", "POST "+rolloutPath+"/abort", "End a rollout, and leave its targets as they are"),
		named(s, (*service.Session).AbortRollout))
	answer(s, operation("undoRollout", "POST "+rolloutPath+"/undo", "Start the rollout that takes this one back"),
		posted(s, (*service.Session).UndoRollout))
}

type rolloutInput struct {
	request
	After string `query:"after" doc:"The cursor of the rollout as it was last seen."`
	Wait  int    `query:"wait" minimum:"0" maximum:"60" doc:"Seconds to wait for the cursor to differ from after."`
}

func (s *Server) rollout(ctx context.Context, in *rolloutInput) (v1alpha1.Rollout, error) {
	ctx, cancel := wake.Bind(ctx, s.polling)
	defer cancel()

	rollout, err := s.session(ctx).Rollout(ctx, in.tenant, in.name, in.After, time.Duration(in.Wait)*time.Second)
	if s.polling.Err() != nil {
		err = refuse(http.StatusServiceUnavailable, "the server is stopping")
	}
	return rollout, err
}
