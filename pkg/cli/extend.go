package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) extendCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "extend ENVIRONMENT [DURATION]",
		Short: "Put off an environment's expiry",
		Long: `Give an environment that has a ttl at least DURATION from now, up to 365d, or
without one, its ttl. An environment that has more time left keeps that.`,
		Example: `  stackbridge extend pr-42

  # Keep it over the weekend
  stackbridge extend pr-42 4d`,
		Args: arguments("ENVIRONMENT", "[DURATION]"),
	}
	outputFlag(cmd, &format)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		var request v1alpha1.ExtendRequest
		if len(args) == 2 {
			request.Duration = v1alpha1.Duration(args[1])
		}
		result, err := r.Extend(ctx, r.tenant, args[0], request)
		switch {
		case err != nil:
			return err
		case format != formatText:
			return write(c.out, format, result)
		case result.Extended:
			say(c.out, "%s: expires at %s", qualified(r.tenant, args[0]), stamp(result.ExpiresAt))
		default:
			say(c.out, "%s: still expires at %s, which is later", qualified(r.tenant, args[0]), stamp(result.ExpiresAt))
		}
		return nil
	})
}

// timeLeft is one word, and empty for an environment that does not expire.
func timeLeft(s v1alpha1.EnvironmentStatus) string {
	const day = 24 * time.Hour
	switch left := s.ExpiresAt.Sub(s.ObservedAt); {
	case s.ExpiresAt.IsZero():
		return ""
	case left <= 0 && len(s.ExpiryWaitsFor) > 0:
		return "in-use"
	case left < time.Hour:
		return span(left)
	case left < 2*day:
		return span(left.Round(time.Minute))
	default:
		left = left.Round(time.Hour)
		return strings.Replace(fmt.Sprintf("%dd%dh", left/day, left%day/time.Hour), "d0h", "d", 1)
	}
}

func describeExpiry(s v1alpha1.EnvironmentStatus) string {
	if s.ExpiresAt.IsZero() {
		return ""
	}
	text := "due since " + stamp(s.ExpiresAt)
	if s.ExpiresAt.After(s.ObservedAt) {
		text = fmt.Sprintf("in %s, at %s", timeLeft(s), stamp(s.ExpiresAt))
	}
	if len(s.ExpiryWaitsFor) > 0 {
		text += "; waits while in use by " + strings.Join(s.ExpiryWaitsFor, ", ")
	}
	if s.ExpiryHeld != "" {
		text += "; " + s.ExpiryHeld
	}
	return text
}

// withExpiry adds the time left before the last column, if any environment expires.
func withExpiry(listed listing, envs []v1alpha1.EnvironmentStatus) listing {
	if !slices.ContainsFunc(envs, func(e v1alpha1.EnvironmentStatus) bool { return !e.ExpiresAt.IsZero() }) {
		return listed
	}
	column := len(listed.header) - 1
	listed.header = slices.Insert(listed.header, column, "EXPIRES")
	for i, e := range envs {
		listed.rows[i] = slices.Insert(listed.rows[i], column, orDash(timeLeft(e)))
	}
	return listed
}
