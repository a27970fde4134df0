package rest

import "github.com/stackbridge/stackbridge/pkg/internal/service"

func (s *Server) gateRoutes() {
	answer(s, operation("approve", "POST "+environmentPath+"/approve", "Consent to the revision that waits"),
		posted(s, (*service.Session).Approve))
	answer(s, operation("reject", "POST "+environmentPath+"/reject", "End the revision that waits, and set its changes aside"),
		posted(s, (*service.Session).Reject))
	answer(s, operation("hotfix", "POST "+environmentPath+"/hotfix", "Let one change pass the windows and suspensions"),
		posted(s, (*service.Session).Hotfix))
	answer(s, operation("approveRollout", "POST "+rolloutPath+"/approve", "Consent to a rollout's change in all of its targets"),
		named(s, (*service.Session).ApproveRollout))
}
