package cli

import (
	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
)

func (c *console) logoutCommand() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use:   "logout",
		Short: "Forget the login that is saved for a server",
		Long: `Forget the login that is saved for a server, and have the issuer end its refresh
token. A JWT stays valid until it expires, and an API token until it is revoked.`,
		Example: "  stackbridge logout",
		Args:    arguments(),
	}
	serverFlag(cmd, &t.server)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.readGiven(cmd, "server"); err != nil {
			return err
		}
		found, err := c.fillFromLogins(&t)
		if err != nil {
			return err
		}
		if !found {
			say(c.err, "No login is saved for this server.")
			return nil
		}
		key := login.Key(t.server)
		var ended login.Login
		err = c.logins().Update(cmd.Context(), func(saved *login.Saved) error {
			ended = saved.Servers[key]
			delete(saved.Servers, key)
			return nil
		})
		if err != nil {
			return err
		}
		if err := ended.Revoke(cmd.Context()); err != nil {
			say(c.err, "Warning: the issuer has not ended the refresh token: %s", err)
		}
		say(c.out, "Signed out of %s", key)
		return nil
	}
	return cmd
}
