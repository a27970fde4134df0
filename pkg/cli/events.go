package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) eventsCommand() *cobra.Command {
	var options client.EventOptions
	cmd := &cobra.Command{
		Use:   "events [KIND] [NAME]",
		Short: "Show who did what",
		Long: `Show who did what to a tenant's stacks, environments and tokens, newest first,
with the old and new values, the reason, the route and the commit.
Events outlast what they speak of. Those of clusters, and --all-tenants, need a
role in all tenants.`,
		Example: `  stackbridge events -n payments

  # Who deleted it?
  stackbridge events environment pr-42

  # What happened during the incident?
  stackbridge events --since "2027-01-05 14:00" --until "2027-01-05 16:00"

  # All that one token has done
  stackbridge events --all-tenants --actor token:payments/shop-ci -o json`,
		Args: arguments("[KIND]", "[NAME]"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().StringVar(&options.Actor, "actor", "", "show only what this actor did")
	cmd.Flags().IntVar(&options.Limit, "limit", 50, "the most events to show, up to 1000")
	cmd.Flags().Int64Var(&options.Before, "before", 0, "show those that are older than the event with this `ID`")
	since := timeFlag(cmd, "since", "show none before this time, or before this long ago, as in 90m or 3d", model.ParsePast)
	until := timeFlag(cmd, "until", "show none after this second, minute or day, or after this long ago", parseEnd)
	const all = "show the events of all tenants and of clusters"
	return c.acrossTenants(cmd, all, func(ctx context.Context, r *remote, args []string) (err error) {
		if options.Limit < 1 || options.Limit > 1000 {
			return badInput("--limit takes a number from 1 to 1000")
		}
		if options.Kind, options.Name, err = eventSubject(args); err != nil {
			return err
		}
		if options.Kind == v1alpha1.KindCluster {
			r.tenant = v1alpha1.AllTenants
		}
		options.Since = *since
		options.Until = *until
		page, err := r.Events(ctx, r.tenant, options)
		if err != nil {
			return err
		}
		if err := out.show(page, tabulate(page.Items, "TIME ACTOR ACTION KIND NAME DETAIL", eventRow).table()); err != nil {
			return err
		}
		if len(page.Items) == 0 && out.isText() {
			say(c.err, "No event matches.")
		}
		if !page.PrunedUntil.IsZero() {
			say(c.err, "--since is older than what is kept: the events up to %s have been pruned.", stamp(page.PrunedUntil))
		}
		if page.Next != 0 && out.isText() {
			say(c.err, "There are older events; add --before %d", page.Next)
		}
		return nil
	})
}

func eventSubject(args []string) (kind, name string, err error) {
	if len(args) == 0 {
		return "", "", nil
	}
	name = optional(args, 1)
	switch strings.TrimSuffix(strings.ToLower(args[0]), "s") {
	case "token":
		return v1alpha1.KindToken, name, refuseSecret(name)
	case "rollout":
		return v1alpha1.KindRollout, name, nil
	}
	if kind, err = parseKind(args[0]); err != nil {
		err = badInput("%q is no kind; put stack, environment, cluster, rollout or token before the name", args[0])
	}
	return kind, name, err
}

func eventRow(e v1alpha1.Event) []string {
	return []string{stamp(e.At), e.Actor, e.Action, e.Kind, qualified(e.Tenant, e.Name), eventDetail(e)}
}

// routeOf has no space, so that a row has the same fields for awk.
func routeOf(o v1alpha1.Origin) string {
	if o.Commit != "" {
		return fmt.Sprintf("%s@%.7s", o.Route, o.Commit)
	}
	return orDash(string(o.Route))
}

// eventDetail has the first few changes. -o json has all that is kept.
func eventDetail(e v1alpha1.Event) string {
	const shown = 3
	var parts []string
	// That of an override only names its fields.
	if e.Detail != "" && (len(e.Changes) == 0 || e.Kind != v1alpha1.KindEnvironment) {
		parts = append(parts, brief(e.Detail))
	}
	for _, c := range e.Changes[:min(shown, len(e.Changes))] {
		parts = append(parts, describeChange(c))
	}
	if more := max(0, len(e.Changes)-shown) + e.MoreChanges; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	if e.Reason != "" && !strings.HasSuffix(e.Detail, e.Reason) {
		parts = append(parts, "reason: "+brief(e.Reason))
	}
	if e.Route != "" {
		parts = append(parts, "via "+routeOf(e.Origin))
	}
	return strings.Join(parts, "; ")
}

func describeChange(c v1alpha1.ValueChange) string {
	return fmt.Sprintf("%s: %s -> %s", brief(c.Field()), briefValue(c.From), briefValue(c.To))
}

func briefValue(value v1alpha1.Value) string {
	return cmp.Or(clip(oneLine(string(value)), 60), "(none)")
}
