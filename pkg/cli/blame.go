package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) blameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blame ENVIRONMENT [FIELD]",
		Short: "Show who set each of an environment's values",
		Long: `Show who set each value that an environment has in effect, when, by which route and
why. Below a value stand those that it hides, and one that a rollback has set aside.
FIELD is a parameter's name, or the start of a path such as components.api.`,
		Example: `  stackbridge blame prod
  stackbridge blame prod apiTag
  stackbridge blame prod components.api -o json`,
		Args: arguments("ENVIRONMENT", "[FIELD]"),
	}
	out := c.outputFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		blame, err := r.Blame(ctx, r.tenant, args[0], optional(args, 1))
		if err != nil {
			return err
		}
		rows := [][]string{strings.Fields("FIELD VALUE SOURCE BY TIME ROUTE REASON")}
		for _, f := range blame.Items {
			rows = append(rows, blameRows(f)...)
		}
		if err := out.show(blame, table(rows...)); err != nil {
			return err
		}
		if out.isText() && slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, unknownAuthor) }) {
			say(c.err, "%s stands for a change that is older than what is kept.", unknownAuthor)
		}
		return nil
	})
}

const unknownAuthor = "(unknown)"

func blameRows(f v1alpha1.BlamedField) [][]string {
	name := f.Field()
	if f.Waiting {
		name += " (waiting)"
	}
	rows := [][]string{settingRow(name, f.Setting)}
	if f.SetAside != nil {
		rows = append(rows, settingRow("- set aside", *f.SetAside))
	}
	for _, hidden := range f.Hides {
		rows = append(rows, settingRow("- hides", hidden))
	}
	return rows
}

func settingRow(name string, s v1alpha1.Setting) []string {
	source := string(s.Source)
	if number := cmp.Or(s.StackVersion, s.Revision); number != 0 {
		source += fmt.Sprint(":", number)
	}
	return []string{
		name, briefValue(s.Value), source, cmp.Or(s.Actor, unknownAuthor), orDash(stamp(s.At)), routeOf(s.Origin), brief(s.Reason),
	}
}
