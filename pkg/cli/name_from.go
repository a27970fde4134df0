package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

const nameFrom = "name-from"

func nameFromFlag(cmd *cobra.Command) {
	cmd.Flags().String(nameFrom, "", "make the environment's name from this `branch`; NAME is then an optional prefix")
}

// argumentsOrBranch accepts one argument and a NAME, which --name-from makes optional.
func argumentsOrBranch(first string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed(nameFrom) {
			return arguments(first, "[NAME]")(cmd, args)
		}
		return arguments(first, "NAME")(cmd, args)
	}
}

// nameOrBranch gives the name that the NAME in rest and --name-from make.
func nameOrBranch(cmd *cobra.Command, tenant string, rest []string) (name string, err error) {
	if len(rest) > 0 {
		name = rest[0]
	}
	if branch := cmd.Flags().Lookup(nameFrom); branch.Changed {
		if name, err = model.NameFrom(cmp.Or(tenant, v1alpha1.DefaultTenant), name, branch.Value.String()); err != nil {
			return "", badInput("--name-from: %w", err)
		}
	}
	return name, nil
}
