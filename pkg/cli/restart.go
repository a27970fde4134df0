package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) restartCommand() *cobra.Command {
	var request v1alpha1.RestartRequest
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "restart ENVIRONMENT COMPONENT",
		Short: "Replace a component's Pods",
		Long: `Restart a component's Deployments, StatefulSets and DaemonSets, as kubectl rollout
restart does. It needs the role deployer, and no access to the cluster. A restart
is an event and no revision, and Flux does not undo it.`,
		Example: `  stackbridge restart prod api --reason "stuck connections" --wait`,
		Args:    arguments("ENVIRONMENT", "COMPONENT"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for the event log")
	wait := cmd.Flags().Bool("wait", false, "wait until the new Pods are ready")
	timeoutFlag(cmd, &timeout, "how long --wait waits")
	dryRunFlag(cmd, &request.DryRun)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		ref := client.ComponentRef{Tenant: r.tenant, Environment: args[0], Component: args[1]}
		restart, err := r.Restart(ctx, ref, request)
		if err != nil {
			return err
		}
		progress, name, done := out.progress(), qualified(r.tenant, args[0]), "restarted"
		if request.DryRun {
			done = "would restart"
		}
		for _, w := range restart.Restarted {
			say(progress.out, "%s: %s %s", name, done, w)
		}
		for _, w := range restart.Skipped {
			say(progress.out, "%s: left out %s, which %s", name, w, w.NoRestart)
		}
		if err := out.writeUnlessText(restart); err != nil || !*wait {
			return err
		}
		return progress.awaitRestart(ctx, r, ref, restart, timeout)
	})
}

func (c *console) awaitRestart(
	ctx context.Context, r *remote, ref client.ComponentRef, restart v1alpha1.Restart, limit time.Duration,
) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	name, lacking := qualified(ref.Tenant, ref.Environment), "the server has not said how far they are"
	err := r.WaitRestarted(ctx, ref, restart, func(pending []v1alpha1.Workload) {
		var parts []string
		for _, w := range pending {
			parts = append(parts, w.String()+" "+w.Pending)
		}
		lacking = phrase.List(parts)
		say(c.out, "%s: %s", name, lacking)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return exitError{fmt.Errorf("the new Pods of %s are not ready after %s: %s; the restart goes on, and %s says what holds it up",
			ref.Component, span(limit), lacking, phrase.Command(ref.Tenant, "why", ref.Environment)), exitTimedOut}
	}
	if err == nil {
		say(c.out, "%s: the new Pods of %s are ready", name, ref.Component)
	}
	return err
}
