package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) cloneCommand() *cobra.Command {
	var (
		request v1alpha1.CloneRequest
		values  []string
		ttl     string
	)
	cmd := &cobra.Command{
		Use:   "clone FROM [NAME]",
		Short: "Make or update a copy of an environment, such as a preview",
		Long: `Make a copy of an environment on the same cluster, in a namespace of its own.
With --only it deploys those components, and borrows the rest from FROM.

A copy that would deploy outside its namespace, or take one of FROM's hosts, is
refused. So is borrowing from a protected environment without lend: true.

Running it again updates the copy from FROM and this call's flags, and renews its
ttl. It overwrites no environment but a clone of FROM. With --wait, it first waits
for a deletion of NAME to end, and exits as apply --wait does.

With -o json or -o markdown, only the result goes to standard output, whatever
the verdict, and progress to standard error.`,
		Example: `  # On every push to a pull request
  stackbridge clone develop --name-from "$BRANCH" --only api --set apiTag="$COMMIT" --ttl 72h --wait -o markdown

  # A full copy for an afternoon
  stackbridge clone preprod load-test --ttl 4h`,
		Args: argumentsOrBranch("FROM"),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&values, "set", nil, "give a value to a parameter, as `PARAMETER=VALUE`; may be repeated")
	flags.StringVar(&ttl, "ttl", "", "delete the copy this `duration` after the last call, such as 72h (default: never)")
	flags.StringSliceVar(&request.Only, "only", nil, "the `components` to deploy; the others are borrowed")
	flags.StringSliceVar(&request.CopySecrets, "copy-secrets", nil, "the borrowed secret `components` of which it gets a copy")
	flags.StringSliceVar(&request.AllowHosts, "allow-host", nil, "a `host` of FROM that the copy may claim too; may be repeated")
	nameFromFlag(cmd)
	w := waitFlag(cmd)
	dryRunFlag(cmd, &request.DryRun)
	allowReplaceFlag(cmd, &request.AllowReplace)
	out := &output{console: c}
	choiceFlag(cmd, &out.format, "output", "o", "the format", formatText, formatJSON, formatMarkdown)
	exclusiveFlags(cmd, "output", "dry-run")
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		name, err := nameOrBranch(cmd, r.tenant, args[1:])
		if err != nil {
			return err
		}
		// An unset shell variable must not make a full copy, or one that stays for ever.
		if flags.Changed("only") && (len(request.Only) == 0 || slices.Contains(request.Only, "")) || flags.Changed("ttl") && ttl == "" {
			return badInput("--only and --ttl cannot be empty; give a value, or leave the flag out")
		}
		if err := model.CheckName(name); err != nil {
			return badInput("%w; --name-from makes a name of any text", err)
		}
		request.From = args[0]
		request.TTL = v1alpha1.Duration(ttl)
		if request.Parameters, err = assignments(values, func(i int) string { return fmt.Sprintf("--set number %d", i+1) }); err != nil {
			return err
		}
		status, err := c.clone(ctx, r, name, request, w, out.progress())
		return errors.Join(err, summarise(r.tenant, name, status, err).print(c.out, out.format))
	})
}

// clone returns as much of the copy's status as it has seen.
func (c *console) clone(
	ctx context.Context, r *remote, name string, request v1alpha1.CloneRequest, w *waiting, progress *console,
) (none v1alpha1.EnvironmentStatus, err error) {
	result, err := r.Clone(ctx, r.tenant, name, request)
	if w.wait && client.StatusCode(err) == http.StatusConflict {
		// A pull request that is reopened finds its last preview still going. Any other conflict comes back at once.
		if err := progress.awaitEarlierDeletion(ctx, r, name, w); err != nil {
			return none, err
		}
		result, err = r.Clone(ctx, r.tenant, name, request)
	}
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return none, fmt.Errorf("%w\nIt is safe to run the same command again", err)
	case err != nil:
		return none, err
	case request.DryRun:
		c.showDiffs(result.Diffs)
		say(progress.out, "%s\n%s", applied(result.Documents[0], "would be "), dryRunNote)
		return none, nil
	}
	say(progress.out, "%s", applied(result.Documents[0], ""))
	sayRevisions(progress.out, result.Revisions)
	if !w.wait {
		return r.Status(ctx, r.tenant, name)
	}
	statuses, err := progress.await(ctx, r, *w, result.Revisions[0])
	return statuses[0], err
}

// awaitEarlierDeletion takes the time that it needs from w's limit.
func (c *console) awaitEarlierDeletion(ctx context.Context, r *remote, name string, w *waiting) error {
	title, said := qualified(r.tenant, name), false
	w.began = time.Now()
	ctx, timer := w.limited(ctx)
	defer timer.stop()
	status, err := r.WaitDeleted(ctx, r.tenant, name, func(p client.Progress) {
		timer.start()
		if !said && p.Status.Phase == v1alpha1.PhaseDeleting {
			say(c.out, "Environment %s is still being deleted; waiting until it is gone", title)
			said = true
		}
	})
	switch {
	case errors.Is(err, client.ErrOverdue):
		return deletionOverdue(title, status)
	case err != nil && timer.expired():
		return stillWaits(title, status, w.limit)
	}
	return err
}
