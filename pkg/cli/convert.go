package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/convert"
)

const afterConversion = `Left to do:
1. Have an admin add this to the Cluster's spec, with your tenant:
     configServers: [{tenants: [default], urls: ["%s"]}]
2. Stop cloud-config-operator, or delete these CloudConfigs. Their workloads stay.
3. Check the documents with stackbridge diff -f, and apply them.
4. Have an admin take over each namespace that exists already:`

func (c *console) convertCommand() *cobra.Command {
	var (
		paths     []string
		namespace string
	)
	cmd := &cobra.Command{
		Use:   "convert -f PATH",
		Short: "Turn CloudConfig resources into Stacks and Environments",
		Long: `Print a Stack and an Environment for the CloudConfigs of cloud-config-operator,
without a server or a cluster. The workloads stay in their namespace, and outlive
the Environment. What is left to do goes to standard error.

CloudConfigs of one name share a Stack, so convert them together.`,
		Example: `  # Convert all that a cluster has
  kubectl get cloudconfigs -A -o yaml | stackbridge convert -f - > stacks.yaml

  # Convert a file that names no namespace
  stackbridge convert -f cloudconfig.yaml --target-namespace production`,
		Args: arguments(),
	}
	fileFlag(cmd, &paths)
	cmd.Flags().StringVar(&namespace, "target-namespace", "", "the `namespace` of the CloudConfigs that name none")
	cmd.RunE = func(*cobra.Command, []string) error {
		if err := checkNamespace(namespace); namespace != "" && err != nil {
			return badInput("--target-namespace: %w", err)
		}
		files, err := c.readFiles(paths)
		if err != nil {
			return err
		}
		result, problems := convert.CloudConfigs(namespace, files...)
		if len(problems) > 0 {
			return refused(problems)
		}
		if err := writeStream(c.out, result.Documents); err != nil {
			return err
		}
		for _, warning := range result.Warnings {
			say(c.err, "Warning: %s", warning)
		}
		say(c.err, afterConversion, strings.Join(result.Servers, `", "`))
		for _, name := range result.Environments {
			say(c.err, "     stackbridge adopt %s", name)
		}
		return nil
	}
	return cmd
}
