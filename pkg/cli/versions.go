package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) versionsCommand() *cobra.Command {
	var options client.VersionsOptions
	cmd := &cobra.Command{
		Use:   "versions [STACK]",
		Short: "Show which images run in which environments",
		Long: `Show the charts and images that a stack's components run in each environment, as
they were seen in the clusters. A version is behind if some environment runs one
that was first released later, and has been Ready.

With --image, STACK may be left out to search all stacks of the tenant.`,
		Example: `  stackbridge versions shop -l stage=prod

  # Where does it run?
  stackbridge versions --image ghcr.io/acme/api:1.4.0

  # What ran during the incident?
  stackbridge versions shop --at "2027-01-05 14:30"`,
		Args: arguments("[STACK]"),
	}
	out := c.outputFlag(cmd, formatCSV)
	cmd.Flags().StringVar(&options.Image, "image", "", "show where this repository, repository:tag or digest runs")
	at := timeFlag(cmd, "at", `show what ran then, such as "2027-01-05 14:30" or 3d`, model.ParsePast)
	selectorFlag(cmd, &options.Selector)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		stack := optional(args, 0)
		switch {
		case options.Image == "" && cmd.Flags().Changed("image"):
			return badInput("--image must not be empty")
		case options.Image == "" && stack == "":
			return badInput("versions needs STACK, or --image to search all stacks")
		}
		options.At = *at
		v, err := r.Versions(ctx, r.tenant, cmp.Or(stack, v1alpha1.AllStacks), options)
		if err != nil {
			return err
		}
		c.warnAll(unknownEnvironments(v))
		released := slices.ContainsFunc(v.Environments, func(e v1alpha1.EnvironmentVersions) bool { return len(e.Components) > 0 })
		switch {
		case out.format == formatCSV:
			return writeVersionsCSV(c.out, v)
		case !out.isText():
			return out.write(v)
		case !released && options.Image != "":
			say(c.err, "No environment was seen to run %s at %s.", oneLine(options.Image), stamp(v.At))
		case len(v.Environments) == 0 && options.Selector != "":
			say(c.err, "No environment matches %s.", oneLine(options.Selector))
		case !released:
			say(c.err, "No environment was seen to run a component at %s.", stamp(v.At))
		case options.Image != "":
			say(c.out, "%s", imageTable(v))
		default:
			say(c.out, "%s", versionsTable(v))
		}
		return nil
	})
}
