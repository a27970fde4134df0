package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/client"
)

// refresh holds the flags of the command.
type refresh struct {
	client.RefreshConfigOptions
	stack   string
	waiting *waiting
	out     *output
}

func (c *console) refreshCommand() *cobra.Command {
	var f refresh
	cmd := &cobra.Command{
		Use:   "refresh [ENVIRONMENT]",
		Short: "Follow the branches, ranges, tags and configuration that have moved",
		Long: `Resolve an environment's branches, version ranges and moving tags now, ask its config
servers again, and release what has moved. What cannot be resolved keeps its pin, and
the command then exits with 1.

With --stack, --app or --label, only springConfig components are refreshed. --stack
takes the place of ENVIRONMENT, and skips those that are suspended or being deleted.

With -o json or -o yaml, the reply goes to standard output, and progress to standard error.`,
		Example: `  git push && stackbridge refresh preview --wait

  # One application, wherever the environment or a profile is named prd
  stackbridge refresh --stack cluster --env prd --app alpha --wait`,
		Args: arguments("[ENVIRONMENT]"),
	}
	cmd.Flags().StringVar(&f.stack, "stack", "", "refresh the springConfig components in all environments of this stack")
	cmd.Flags().StringSliceVar(&f.Env, "env", nil, "with --stack, only these environments or profiles")
	cmd.Flags().StringVar(&f.Label, "label", "", "only the springConfig components with this label")
	cmd.Flags().StringSliceVar(&f.App, "app", nil, "only these applications; the others stay as they are")
	f.waiting = waitFlag(cmd)
	f.out = c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		// An unset shell variable must not widen a refresh.
		for _, name := range []string{"stack", "env", "label", "app"} {
			if flag := cmd.Flags().Lookup(name); flag.Changed && slices.Contains([]string{"", "[]"}, flag.Value.String()) {
				return badInput("--%s is empty", name)
			}
		}
		switch {
		case (f.stack == "") == (len(args) == 0):
			return badInput("refresh needs either ENVIRONMENT or --stack")
		case f.stack != "":
			return f.config(ctx, r)
		case f.Env != nil:
			return badInput("--env goes with --stack")
		}
		f.Environment = args[0]
		if f.App == nil && f.Label == "" {
			return f.all(ctx, r)
		}
		status, err := r.Status(ctx, r.tenant, f.Environment)
		if err != nil {
			return err
		}
		f.stack = status.Stack
		return f.config(ctx, r)
	})
}

func (f refresh) all(ctx context.Context, r *remote) error {
	result, err := r.Refresh(ctx, r.tenant, f.Environment)
	if err != nil {
		return err
	}
	progress, faults := f.out.progress(), []error{f.out.writeUnlessText(result)}
	for _, pin := range result.Pins {
		switch resolved := briefPin(pin.FloatingRef, pin.Resolved); {
		case resolved == "":
			faults = append(faults, fmt.Errorf("%s cannot be resolved: %s", pin.FloatingRef, pin.Message))
		case pin.Message != "":
			faults = append(faults, fmt.Errorf("%s keeps its pin %s: %s", pin.FloatingRef, resolved, pin.Message))
		default:
			say(progress.out, "%s is at %s", pin.FloatingRef, resolved)
		}
	}
	return joinVerdicts(append(faults, progress.follow(ctx, r, f.waiting, result.Revision)))
}

func (f refresh) config(ctx context.Context, r *remote) error {
	result, refusal := r.RefreshConfig(ctx, r.tenant, f.stack, f.RefreshConfigOptions)
	if result == nil {
		return refusal
	}
	progress, faults := f.out.progress(), []error{f.out.writeUnlessText(result)}
	for _, env := range result.Skipped {
		text := fmt.Sprintf("%s was skipped: %s", qualified(env.Tenant, env.Environment), env.Reason)
		if f.Environment != "" {
			return badInput("%s", text)
		}
		say(progress.out, "%s", text)
	}
	for _, env := range result.Failed {
		faults = append(faults, fmt.Errorf("%s was not refreshed: %s", qualified(env.Tenant, env.Environment), env.Reason))
		// It only sums these up.
		refusal = nil
	}
	// An unchanged one is waited for too, so a pipeline that runs again gets the same verdict.
	if revisions := slices.Concat(result.Revisions, result.Unchanged); len(revisions) > 0 {
		faults = append(faults, progress.follow(ctx, r, f.waiting, revisions...))
	}
	return errors.Join(joinVerdicts(faults), refusal)
}
