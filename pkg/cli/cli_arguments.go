package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// arguments accepts the named arguments, of which those in brackets are optional, and one with dots repeats.
// Its errors quote no argument, which may be a secret that has lost its flag.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names, " "))
		case len(args) <= len(names), len(names) > 0 && strings.Contains(names[len(names)-1], "..."):
			return nil
		case len(names) > 0:
			return fmt.Errorf("%s takes only %s", cmd.Name(), strings.Join(names, " "))
		case cmd.Flags().Lookup("file") != nil:
			return fmt.Errorf("%s takes no arguments; put -f before each file or folder", cmd.Name())
		}
		return fmt.Errorf("%s takes no arguments", cmd.Name())
	}
}

// parseKind reads a kind of document, in the singular or the plural.
func parseKind(word string) (string, error) {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "stack":
		return v1alpha1.KindStack, nil
	case "environment", "env":
		return v1alpha1.KindEnvironment, nil
	case "cluster":
		return v1alpha1.KindCluster, nil
	}
	return "", badInput("%q is no kind of document; use stack, environment or cluster", word)
}

// checkNamespace refuses what cannot be the name of one.
func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not a name of up to 63 lowercase letters, digits and inner dashes", name)
	}
	return nil
}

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
	name = optional(rest, 0)
	if branch := cmd.Flags().Lookup(nameFrom); branch.Changed {
		if name, err = model.NameFrom(cmp.Or(tenant, v1alpha1.DefaultTenant), name, branch.Value.String()); err != nil {
			return "", badInput("--name-from: %w", err)
		}
	}
	return name, nil
}

// optional is the argument at a position, or empty if it was left out.
func optional(args []string, position int) string {
	if position < len(args) {
		return args[position]
	}
	return ""
}
