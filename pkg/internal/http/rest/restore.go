package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (s *Server) restoreRoutes() {
	answer(s, operation("getRestore", "GET /restore", "Tell of the last restore of the database, and what confirming it would do"),
		func(ctx context.Context, _ *request) (v1alpha1.Restore, error) { return s.session(ctx).Restore(ctx) })
	answer(s, operation("confirmRestore", "POST /restore/confirm", "End the hold after a restore of the database"),
		func(ctx context.Context, in *withBody[v1alpha1.ConfirmRestoreRequest]) (v1alpha1.Restore, error) {
			return s.session(ctx).ConfirmRestore(ctx, in.Body)
		})
}
