package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Review and confirm a restore of the server's database",
		Long: `The server notices when its database is a restored backup. Until an admin confirms,
it honours no API token and no earlier sign-in, moves no rollout, and lets nothing
expire. Sign in with the server's own token, or with a JWT.`,
		Example: "  stackbridge restore show",
	}
	return parent(cmd, c.restoreShowCommand(), c.restoreConfirmCommand())
}

func (c *console) restoreShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show what the last restore has brought back",
		Example: "  stackbridge restore show -o json",
		Args:    arguments(),
	}
	out := c.outputFlag(cmd)
	return c.withServer(cmd, &remote{}, func(ctx context.Context, r *remote, _ []string) error {
		restore, err := r.Restore(ctx)
		if err != nil {
			return err
		}
		return out.show(restore, describeRestore(restore))
	})
}

func (c *console) restoreConfirmCommand() *cobra.Command {
	var request v1alpha1.ConfirmRestoreRequest
	cmd := &cobra.Command{
		Use:   "confirm",
		Short: "End the hold after a restore",
		Long: `Show what the restore has brought back, and ask before ending the hold. Where
standard input is no terminal, it needs --yes.

Any of it may have been undone since the backup. So this revokes the API tokens,
ends the sign-ins, pauses the running rollouts and lifts the expiries. An
environment that is gone, or was being deleted, stays as it is until you adopt or
delete it. The flags make exceptions, and take TENANT/NAME, or * for all.`,
		Example: `  stackbridge restore confirm

  # One token is known not to have been revoked
  stackbridge restore confirm --keep-token payments/shop-ci

  # The cluster was lost too, and nothing has happened since the backup
  stackbridge restore confirm --keep-token '*' --keep-expiry '*' --redeploy '*' --yes`,
		Args: arguments(),
	}
	flags := cmd.Flags()
	yes := flags.BoolP("yes", "y", false, "do not ask")
	flags.StringSliceVar(&request.KeepTokens, "keep-token", nil, "let these API tokens work again, even if they were revoked since")
	flags.StringSliceVar(&request.KeepExpiries, "keep-expiry", nil, "let these environments expire when the backup says")
	flags.StringSliceVar(&request.Redeploy, "redeploy", nil, "bring these environments back if they are gone")
	return c.withServer(cmd, &remote{}, func(ctx context.Context, r *remote, _ []string) error {
		restore, err := r.Restore(ctx)
		if err != nil {
			return err
		}
		say(c.out, "%s", describeRestore(restore))
		if !restore.Unconfirmed {
			return nil
		}
		if !*yes {
			if err := c.confirm("\nConfirm the restore?", "nothing was confirmed"); err != nil {
				return err
			}
		}
		request.Digest = restore.Digest
		done, err := r.ConfirmRestore(ctx, request)
		if err != nil {
			return err
		}
		say(c.out, "\nRestore confirmed: revoked %s, paused %s, and lifted the expiry of %s", phrase.Count(len(done.Tokens), "token"),
			phrase.Count(len(done.Rollouts), "rollout"), phrase.Count(len(done.Expiries), "environment"))
		return nil
	})
}

func describeRestore(r v1alpha1.Restore) string {
	if r.NoticedAt.IsZero() {
		return "The server has noticed no restore."
	}
	state := "It has been confirmed."
	if r.Unconfirmed {
		state = "It is not confirmed yet. Confirming ends all earlier sign-ins."
	}
	var steps [][]string
	add := func(kind, step string, names []string) {
		for _, name := range names {
			steps = append(steps, []string{kind, name, step})
		}
	}
	add("token", "revoked, unless --keep-token names it", r.Tokens)
	add("rollout", "paused, until you resume it", r.Rollouts)
	add("waiting revision", "withdrawn, until you retry it", r.Waiting)
	add("expiry", "lifted, unless --keep-expiry names it", r.Expiries)
	held := func(e v1alpha1.HeldEnvironment) []string { return []string{e.Name, e.Reason} }
	return "The database is a restored backup, as noticed at " + stamp(r.NoticedAt) + ": " + r.Evidence + ".\n" + state +
		section(steps, "KIND NAME ON-CONFIRMING", func(step []string) []string { return step }) +
		section(r.Environments, "NEEDS-ADOPTION REASON", held)
}
