package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (c *console) rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Carry a change to many environments, in waves",
		Long: `A rollout is stored, and the server carries it out. Commands take its name or number,
and otherwise mean the tenant's only unfinished rollout, or else its newest.`,
		Example: "  stackbridge rollout start -l tier=silo --version 7 --wait",
	}
	return parent(cmd, c.rolloutStartCommand(), c.rolloutStatusCommand(), c.rolloutListCommand(),
		c.rolloutApproveCommand(), c.rolloutPauseCommand(), c.rolloutResumeCommand(), c.rolloutAbortCommand(), c.rolloutUndoCommand())
}

func (c *console) rolloutStartCommand() *cobra.Command {
	var request v1alpha1.RolloutRequest
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Start a rollout",
		Long: `Carry a version of a stack, or all that promote would, to the selected environments
in the order of their names. A wave must be Ready, and stay Healthy for the soak,
before the next begins. More failures than --max-failures halt the rollout.

With --wait it exits with 0 only if every target ends with the change, and with 1 if
one has failed or was skipped. Interrupting the wait does not stop the rollout.`,
		Example: `  stackbridge rollout start -l tier=silo --version 7 --dry-run
  stackbridge rollout start -l tier=silo --from preprod --waves 1,25%,100% --soak 10m --wait`,
		Args: arguments(),
	}
	flags := cmd.Flags()
	selectorFlag(cmd, &request.Selector)
	flags.IntVar(&request.StackVersion, "version", 0, "the version of the stack to carry")
	flags.StringVar(&request.From, "from", "", "the `environment` to promote from, in place of --version")
	flags.StringVar(&request.Name, "name", "", "a name that can stand for the rollout's number")
	flags.StringVar(&request.Waves, "waves", service.DefaultWaves, "how many targets have the change after each wave")
	flags.IntVar(&request.Concurrency, "concurrency", service.DefaultConcurrency, "the most targets to release at once")
	flags.StringVar((*string)(&request.Soak), "soak", service.DefaultSoak, "the `duration` for which a wave must stay Healthy, or 0")
	flags.IntVar(&request.MaxFailures, "max-failures", 0, "how many targets may fail without halting it")
	allowDifferenceFlag(cmd, &request.AllowDifferences)
	undoHotfixFlag(cmd, &request.UndoHotfix)
	ch := changeFlags(cmd)
	return c.onRollout(cmd, ch, func(ctx context.Context, r *remote, _ string) (v1alpha1.Rollout, error) {
		switch {
		case request.Selector == "":
			return v1alpha1.Rollout{}, badInput("pick the targets with -l, as in -l tier=silo")
		case request.Concurrency < 1:
			return v1alpha1.Rollout{}, badInput("--concurrency takes a number from 1")
		}
		request.AllowReplace = ch.AllowReplace
		request.DryRun = ch.DryRun
		request.Rendered = ch.Rendered
		ro, err := r.StartRollout(ctx, r.tenant, request)
		c.sayExceptions(ro)
		return ro, err
	})
}

func (c *console) rolloutStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [ROLLOUT]",
		Short: "Show where a rollout and each of its targets stand",
		Long: `Show where a rollout and each of its targets stand. With --wait it exits with 0 once
every target has the change, and with 1 if the rollout halts or ends without that.
Waiting outlasts a pause, a target's gate, and a restart of the server.`,
		Example: "  stackbridge rollout status\n  stackbridge rollout status 12 --wait",
		Args:    arguments("[ROLLOUT]"),
	}
	return c.onRollout(cmd, &change{waiting: waitFlag(cmd)}, func(ctx context.Context, r *remote, ref string) (v1alpha1.Rollout, error) {
		return r.Rollout(ctx, r.tenant, ref)
	})
}

func (c *console) rolloutPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause [ROLLOUT]",
		Short:   "Release no further target until the rollout is resumed",
		Example: "  stackbridge rollout pause",
		Args:    arguments("[ROLLOUT]"),
	}
	return c.onRollout(cmd, &change{waiting: &waiting{}}, func(ctx context.Context, r *remote, ref string) (v1alpha1.Rollout, error) {
		return r.PauseRollout(ctx, r.tenant, ref)
	})
}

func (c *console) rolloutResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [ROLLOUT]",
		Short: "Let a paused or halted rollout go on",
		Long: `Let a paused or halted rollout go on. Targets that failed are judged again, so one
that has been repaired no longer counts against the budget.`,
		Example: `  stackbridge retry silo-07 --wait
  stackbridge rollout resume --wait

  # Go on without it
  stackbridge rollout resume --max-failures 1`,
		Args: arguments("[ROLLOUT]"),
	}
	most := cmd.Flags().Int("max-failures", 0, "how many targets may fail (default: as before)")
	return c.onRollout(cmd, &change{waiting: waitFlag(cmd)}, func(ctx context.Context, r *remote, ref string) (v1alpha1.Rollout, error) {
		var request v1alpha1.ResumeRolloutRequest
		if cmd.Flags().Changed("max-failures") {
			request.MaxFailures = most
		}
		return r.ResumeRollout(ctx, r.tenant, ref, request)
	})
}

func (c *console) rolloutAbortCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abort [ROLLOUT]",
		Short:   "End a rollout, and leave its targets as they are",
		Example: "  stackbridge rollout abort 12",
		Args:    arguments("[ROLLOUT]"),
	}
	return c.onRollout(cmd, &change{waiting: &waiting{}}, func(ctx context.Context, r *remote, ref string) (v1alpha1.Rollout, error) {
		return r.AbortRollout(ctx, r.tenant, ref)
	})
}

func (c *console) rolloutUndoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [ROLLOUT]",
		Short: "Give a rollout's targets back what they had before",
		Long: `Abort a rollout if it is unfinished, and start another that gives each target back
what it had, under the same cap. Values that have been changed since are left.
Data, and what migrations did to it, are not undone.`,
		Example: "  stackbridge rollout undo --wait",
		Args:    arguments("[ROLLOUT]"),
	}
	ch := changeFlags(cmd)
	return c.onRollout(cmd, ch, func(ctx context.Context, r *remote, ref string) (v1alpha1.Rollout, error) {
		request := v1alpha1.UndoRolloutRequest{AllowReplace: ch.AllowReplace, DryRun: ch.DryRun, Rendered: ch.Rendered}
		return r.UndoRollout(ctx, r.tenant, ref, request)
	})
}

func (c *console) rolloutListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the last 100 rollouts, and all that are unfinished",
		Example: "  stackbridge rollout list -n payments",
		Args:    arguments(),
	}
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, _ []string) error {
		rollouts, err := r.Rollouts(ctx, r.tenant)
		if err != nil {
			return err
		}
		return out.list(tabulate(rollouts, "NUMBER NAME STACK PHASE WAVE DONE STARTED BY CARRIES", rolloutRow))
	})
}

// onRollout makes cmd one that shows the rollout which send returns, and waits for it if ch says so.
func (c *console) onRollout(
	cmd *cobra.Command, ch *change, send func(ctx context.Context, r *remote, ref string) (v1alpha1.Rollout, error),
) *cobra.Command {
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if ch.Rendered && !ch.DryRun {
			return errRenderedNeedsDryRun
		}
		ro, err := send(ctx, r, optional(args, 0))
		if err != nil {
			return err
		}
		end := rolloutHeadline(ro)
		if ch.DryRun {
			end = dryRunNote
		}
		if out.isText() {
			say(c.out, "%s", describeRollout(ro))
			c.diffText(colourAuto).rendered(ro.Rendered)
			say(c.out, "\n%s", end)
		}
		if !ch.wait {
			return cmp.Or(out.writeUnlessText(ro), renderedFault(ro.Rendered))
		}
		ctx, timer := ch.limited(ctx)
		defer timer.stop()
		timer.start()
		switch ro, err = r.WaitRollout(ctx, ro, rolloutProgress(out.progress().out, ro)); {
		case err != nil && timer.expired():
			return cmp.Or(out.writeUnlessText(ro), rolloutGoesOn(ro, ch.limit))
		case err != nil:
			return exitError{fmt.Errorf("rollout %d has no verdict yet: %w", ro.Number, err), exitFailed}
		}
		if err := out.writeUnlessText(ro); err != nil {
			return err
		}
		return rolloutVerdict(ro)
	})
}
