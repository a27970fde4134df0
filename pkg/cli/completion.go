package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// completionTimeout keeps an absent server from freezing the shell.
const completionTimeout = 2 * time.Second

func (c *console) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh, fish or powershell",
		Long: `Print the completion script for bash, zsh, fish or powershell. It completes
commands and flags, and asks the server for the names of documents.`,
		Example: `  # For this bash session
  source <(stackbridge completion bash)

  # For every fish session
  stackbridge completion fish > ~/.config/fish/completions/stackbridge.fish`,
		Args:      arguments("SHELL"),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(c.out, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(c.out)
			case "fish":
				return cmd.Root().GenFishCompletion(c.out, true)
			case "powershell":
				return cmd.Root().GenPowerShellCompletionWithDesc(c.out)
			}
			return badInput("%q is no known shell; use %s", args[0], strings.Join(cmd.ValidArgs, ", "))
		},
	}
}

// complete offers words for the next argument that cmd's usage line names.
func (c *console) complete(cmd *cobra.Command, r *remote, args []string) []string {
	usage := strings.Fields(cmd.Use)[1:]
	if len(args) >= len(usage) {
		return nil
	}
	var kind string
	switch strings.Trim(usage[len(args)], "[].") {
	case "KIND":
		return []string{"stack", "environment", "cluster"}
	case "NAME":
		kind, _ = parseKind(args[0])
	case "ENVIRONMENT", "FROM", "TO":
		kind = v1alpha1.KindEnvironment
	case "CLUSTER":
		kind = v1alpha1.KindCluster
	}
	if kind == "" || c.connect(cmd, r) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	return r.names(ctx, kind)
}

// names lists the stored documents of a kind. A shell gets these, so it drops what is no name.
func (r *remote) names(ctx context.Context, kind string) []string {
	listed, _ := r.list(ctx, kind)
	var names []string
	for _, row := range listed.rows {
		if model.CheckName(row[0]) == nil {
			names = append(names, row[0])
		}
	}
	return names
}
