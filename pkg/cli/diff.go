package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// errDiffers is an exit code, and no error to print.
var errDiffers = errors.New("there are differences")

func (c *console) diffCommand() *cobra.Command {
	var paths []string
	var colour string
	cmd := &cobra.Command{
		Use:   "diff [ENVIRONMENT]",
		Short: "Show what documents would change, or what changed between revisions",
		Long: `With -f, show what apply would do: the documents that would change, and in each
environment that they touch, the components added, changed, removed or replaced,
field by field. Nothing is stored. With --revisions, compare two revisions.

It compares the objects that Flux is given, not what a chart or an overlay renders.

With --exit-code, it exits with 1 if there are differences, and with 2 on any error.`,
		Example: `  # What would this pull request do?
  stackbridge diff -f .

  # What changed from revision 11 to 12, and from 11 to the newest?
  stackbridge diff prod --revisions 11..12
  stackbridge diff prod --revisions 11..`,
		Args: arguments("[ENVIRONMENT]"),
	}
	fileFlag(cmd, &paths)
	revisions := cmd.Flags().String("revisions", "", "the two revisions, as `A..B`; without B, the newest")
	withExitCode := cmd.Flags().Bool("exit-code", false, "exit with 1 if there are differences")
	out := c.outputFlag(cmd)
	colourFlag(cmd, &colour)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) (err error) {
		var different bool
		switch {
		case len(paths) > 0 && len(args) == 0 && *revisions == "":
			different, err = c.diffFiles(ctx, r, paths, out, colour)
		case len(paths) == 0 && len(args) == 1 && *revisions != "":
			different, err = c.diffRevisions(ctx, r, args[0], *revisions, out, colour)
		default:
			err = badInput("give either -f before each file or folder, or an environment and --revisions A..B")
		}
		switch {
		case *withExitCode && err != nil:
			// A script must not take a server that is away for a difference.
			return exitError{err, exitBadInput}
		case *withExitCode && different:
			return errDiffers
		}
		return err
	})
}

func (c *console) diffFiles(ctx context.Context, r *remote, paths []string, out *output, colour string) (different bool, err error) {
	files, err := c.filesToSend(paths)
	if err != nil {
		return false, err
	}
	preview, err := r.Diff(ctx, r.tenant, files)
	if err != nil {
		return false, err
	}
	if !out.isText() {
		return differs(preview), out.write(preview)
	}
	c.diffText(colour).preview(preview)
	return differs(preview), nil
}

func differs(p v1alpha1.Preview) bool {
	return len(p.Diffs) > 0 ||
		slices.ContainsFunc(p.Documents, func(d v1alpha1.AppliedDocument) bool { return d.Action != v1alpha1.ActionNone })
}

func (c *console) diffRevisions(
	ctx context.Context, r *remote, name, revisions string, out *output, colour string,
) (different bool, err error) {
	from, to, ok := parseRange(revisions)
	if !ok {
		return false, badInput("--revisions takes two numbers from 1, as in 11..12, or 11.. to compare with the newest")
	}
	d, err := r.DiffRevisions(ctx, r.tenant, name, from, to)
	if err != nil {
		return false, err
	}
	if !out.isText() {
		return len(d.Objects) > 0, out.write(d)
	}
	c.diffText(colour).diff(d)
	return len(d.Objects) > 0, nil
}

// parseRange gives 0 for an open end.
func parseRange(text string) (from, to int, ok bool) {
	first, second, ok := strings.Cut(text, "..")
	from, _ = strconv.Atoi(first)
	to, _ = strconv.Atoi(second)
	return from, to, ok && from > 0 && (to > 0 || second == "")
}
