package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/usage"
)

func (c *console) usageCommand() *cobra.Command {
	var options client.UsageOptions
	cmd := &cobra.Command{
		Use:   "usage [ENVIRONMENT]",
		Short: "Sum the CPU and memory that Pods claim, against quota",
		Long: `Sum the CPU and memory requests and limits of Pods that have not finished, as
Kubernetes' quota does. The table has the quota after a slash, and counts the
containers that have no limit. JSON, YAML and CSV give cores and bytes.

A label is the Pod's, or else the Environment's. An annotation is the Pod's.
A cluster that cannot be read gives a warning, and its environments no figures.`,
		Example: `  stackbridge usage -n payments

  # What does each team's production claim?
  stackbridge usage -A -l stage=prod --by label:team

  # Meter licences
  stackbridge usage -A --by annotation:productID -o csv`,
		Args: arguments("[ENVIRONMENT]"),
	}
	out := c.outputFlag(cmd, formatCSV)
	cmd.Flags().StringVar(&options.By, "by", v1alpha1.UsageByEnvironment,
		"what to sum by: environment, tenant, label:KEY or annotation:KEY")
	_ = cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(
		[]string{v1alpha1.UsageByEnvironment, v1alpha1.UsageByTenant, "label:", "annotation:"},
		cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace))
	selectorFlag(cmd, &options.Selector)
	return c.acrossTenants(cmd, "count the environments of all tenants", func(ctx context.Context, r *remote, args []string) error {
		if _, err := usage.ParseBy(options.By); err != nil {
			return badInput("--by %v", err)
		}
		options.Environment = optional(args, 0)
		u, err := r.Usage(ctx, r.tenant, options)
		if err != nil {
			return err
		}
		c.warnAll(u.Warnings)
		switch {
		case out.format == formatCSV:
			return writeUsageCSV(c.out, u)
		case !out.isText():
			return out.write(u)
		case len(u.Groups) > 0:
			say(c.out, "%s", usageTable(u))
		case len(u.Warnings) == 0:
			say(c.err, "There is no environment to count.")
		}
		return nil
	})
}
