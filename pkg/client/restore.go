package client

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Restore tells of the last restore of the server's database, and of what confirming it would do.
func (c *Client) Restore(ctx context.Context) (v1alpha1.Restore, error) {
	return get[v1alpha1.Restore](ctx, c, []string{"restore"}, nil)
}

// ConfirmRestore ends the hold after a restore. The reply lists what was revoked, paused and lifted.
func (c *Client) ConfirmRestore(ctx context.Context, confirmation v1alpha1.ConfirmRestoreRequest) (v1alpha1.Restore, error) {
	return post[v1alpha1.Restore](ctx, c, []string{"restore", "confirm"}, confirmation)
}
