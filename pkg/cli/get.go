package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) getCommand() *cobra.Command {
	var options client.GetOptions
	cmd := &cobra.Command{
		Use:   "get KIND [NAME]",
		Short: "List stacks, environments or clusters, or print one",
		Long: `List a tenant's stacks or environments, or the clusters. With a name, print that
document as it is stored, in a form that apply takes back. Comments after an
Environment list the values from set, promote and rollout that win over it.

The copy has a metadata.resourceVersion, so apply refuses it if the document has
changed since. A stack that is printed with --version has none.

--revision and --at print an Environment as a revision had it, with the overrides
of that time written in, and without a metadata.resourceVersion. Standard error
says which revision that is, and which version of the stack it had.`,
		Example: `  # Where does each environment stand?
  stackbridge get environments

  # Print an earlier version of a stack
  stackbridge get stack shop --version 2

  # What was prod to run during an incident?
  stackbridge get environment prod --at "2027-01-05 14:30"

  # The names of a tenant's environments
  stackbridge get environments -n payments -o json | jq -r '.items[].name'`,
		Args: arguments("KIND", "[NAME]"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().IntVar(&options.Version, "version", 0, "the version of a stack to print (default: the newest)")
	cmd.Flags().IntVar(&options.Revision, "revision", 0, "print an environment as this revision had it")
	at := timeFlag(cmd, "at", "print an environment as the revision had it that was active at this time, or so long ago", model.ParsePast)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		kind, err := parseKind(args[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("version") && (kind != v1alpha1.KindStack || len(args) == 1 || options.Version < 1) {
			return badInput("--version takes a number from 1, and goes with: get stack NAME")
		}
		options.At = *at
		if cmd.Flags().Changed("revision") || !at.IsZero() {
			if kind != v1alpha1.KindEnvironment || len(args) == 1 {
				return badInput("--revision and --at go with: get environment NAME")
			}
			if cmd.Flags().Changed("revision") && (options.Revision < 1 || !at.IsZero()) {
				return badInput("give either --revision, with a number from 1, or --at")
			}
		}
		if len(args) == 2 {
			return c.printDocument(ctx, r, client.Ref{Kind: kind, Tenant: r.tenant, Name: args[1]}, options, out)
		}

		listed, err := r.list(ctx, kind)
		if err != nil {
			return err
		}
		if len(listed.rows) == 0 && out.isText() {
			say(c.err, "Tenant %s has no %ss.", cmp.Or(r.tenant, v1alpha1.DefaultTenant), strings.ToLower(kind))
			return nil
		}
		return out.list(listed)
	})
}

func (c *console) printDocument(ctx context.Context, r *remote, ref client.Ref, options client.GetOptions, out *output) error {
	document, err := r.Get(ctx, ref, options)
	if err != nil {
		return err
	}
	printed := model.WithResourceVersion(document.JSON, document.ResourceVersion)
	if err := out.write(json.RawMessage(printed)); err != nil || ref.Kind != v1alpha1.KindEnvironment {
		return err
	}
	if document.Revision != 0 {
		say(c.err, "This is revision %d of %s, which has version %d of its stack.", document.Revision, ref.Name, document.StackVersion)
		return nil
	}
	return c.showOverrides(ctx, r, ref.Name, out.format)
}

// showOverrides follows an Environment with comments, which apply ignores. JSON has none, so there they are a note.
func (c *console) showOverrides(ctx context.Context, r *remote, name, format string) error {
	status, err := r.Status(ctx, r.tenant, name)
	out := c.out
	if format == formatJSON {
		out = c.err
	}
	for _, o := range status.Overrides {
		say(out, "%s", oneLine(fmt.Sprintf("# overridden by %s: spec.%s: %s", o.Cause, o.Field(), o.Value)))
	}
	return err
}

func (r *remote) list(ctx context.Context, kind string) (listing, error) {
	switch kind {
	case v1alpha1.KindStack:
		stacks, err := r.Stacks(ctx, r.tenant)
		return tabulate(stacks, "NAME VERSION ENVIRONMENTS MANAGER UPDATED", stackRow), err
	case v1alpha1.KindCluster:
		clusters, err := r.Clusters(ctx)
		return tabulate(clusters, "NAME DELIVERY REACHABLE FLUX ENVIRONMENTS MANAGER MESSAGE", clusterRow), err
	}
	environments, err := r.Environments(ctx, r.tenant)
	listed := tabulate(environments, "NAME STACK CLUSTER NAMESPACE REVISION PHASE HEALTH MANAGER MESSAGE", environmentRow)
	listed = withColumn(listed, "GATE", environments, briefGate)
	return withColumn(listed, "EXPIRES", environments, timeLeft), err
}

func stackRow(s v1alpha1.StackStatus) []string {
	return []string{s.Name, strconv.Itoa(s.Version), strconv.Itoa(s.Environments), orDash(string(s.Manager)), stamp(s.UpdatedAt)}
}

func clusterRow(c v1alpha1.ClusterStatus) []string {
	return []string{
		c.Name, c.Delivery, strconv.FormatBool(c.Reachable), orDash(c.FluxVersion),
		strconv.Itoa(c.Environments), orDash(string(c.Manager)), brief(c.Message),
	}
}

func environmentRow(e v1alpha1.EnvironmentStatus) []string {
	var suspended string
	if e.Suspension != nil {
		suspended = "suspended " + describeSuspension(e)
	}
	return []string{
		e.Name, fmt.Sprintf("%s@%d", e.Stack, e.StackVersion), e.Cluster, e.Namespace,
		strconv.Itoa(e.RequestedRevision), string(e.Phase), string(e.Health), orDash(string(e.Manager)),
		brief(cmp.Or(e.Warning, e.RootCause(), e.Message, suspended)),
	}
}
