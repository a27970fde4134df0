package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// errDiffers is an exit code, and no error to print.
var errDiffers = errors.New("there are differences")

// diffing holds the flags of diff.
type diffing struct {
	*console
	paths             []string
	revisions, colour string
	rendered, waiting bool
	output            *output
}

func (c *console) diffCommand() *cobra.Command {
	d := &diffing{console: c}
	cmd := &cobra.Command{
		Use:   "diff [ENVIRONMENT [OTHER]]",
		Short: "Show what documents would change, or how revisions or environments differ",
		Long: `With -f, show what apply would do: the documents that would change, and in each
environment that they touch, the components added, changed, removed or replaced,
field by field. Nothing is stored. With --revisions, compare two revisions, and with
two environments, what each runs. With --waiting, show what the revision that waits
at the gate would change.

It compares the objects that Flux is given. With --rendered, it also renders the
charts and overlays, and shows what becomes of the workloads. It then exits with 1
if a component cannot be rendered, or if the API server would refuse it.

With --exit-code, it exits with 1 if there are differences, and with 2 on any error.
An override or a rollback that hides a document's value is a difference.`,
		Example: `  # What would this pull request do?
  stackbridge diff -f . --rendered
  stackbridge diff -f . --rendered -o markdown > comment.md

  # What changed from revision 11 to 12, and from 11 to the newest?
  stackbridge diff prod --revisions 11..12
  stackbridge diff prod --revisions 11..

  # What waits for an approval or a window?
  stackbridge diff prod --waiting --rendered

  # What does staging have that prod has not?
  stackbridge diff prod staging`,
		Args: arguments("[ENVIRONMENT]", "[OTHER]"),
	}
	fileFlag(cmd, &d.paths)
	cmd.Flags().StringVar(&d.revisions, "revisions", "", "the two revisions, as `A..B`; without B, the newest")
	cmd.Flags().BoolVar(&d.waiting, "waiting", false, "compare the revision that waits at the gate with the active one")
	exclusiveFlags(cmd, "waiting", "revisions")
	cmd.Flags().BoolVar(&d.rendered, "rendered", false, "also show what the charts and overlays render")
	withExitCode := cmd.Flags().Bool("exit-code", false, "exit with 1 if there are differences")
	d.output = c.outputFlag(cmd, formatMarkdown)
	colourFlag(cmd, &d.colour)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) (err error) {
		var different bool
		switch {
		case len(d.paths) > 0 && len(args) == 0 && d.revisions == "" && !d.waiting:
			different, err = d.files(ctx, r)
		case len(d.paths) == 0 && (len(args) == 2 && !d.waiting || len(args) == 1 && (d.revisions != "" || d.waiting)):
			different, err = d.stored(ctx, r, args[0], optional(args, 1))
		default:
			err = badInput("give either -f before each file or folder, an environment and --revisions A..B or --waiting, " +
				"or two environments")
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

func (d *diffing) files(ctx context.Context, r *remote) (different bool, err error) {
	files, err := d.filesToSend(d.paths)
	if err != nil {
		return false, err
	}
	ask := r.Diff
	if d.rendered {
		ask = r.DiffRendered
	}
	preview, err := ask(ctx, r.tenant, files)
	if err != nil {
		return false, err
	}
	return differs(preview), d.show(preview, preview, func(t diffText) { t.preview(preview) })
}

func differs(p v1alpha1.Preview) bool {
	return len(p.Diffs) > 0 || len(p.Overrides) > 0 || len(p.SetAside) > 0 ||
		slices.ContainsFunc(p.Documents, func(d v1alpha1.AppliedDocument) bool { return d.Action != v1alpha1.ActionNone })
}

func (d *diffing) stored(ctx context.Context, r *remote, name, other string) (different bool, err error) {
	options := v1alpha1.CompareOptions{Other: other, Waiting: d.waiting, Rendered: d.rendered}
	if d.revisions != "" {
		var ok bool
		if options.From, options.To, ok = parseRange(d.revisions); !ok {
			return false, badInput("--revisions takes two numbers from 1, as in 11..12, or 11.. to compare with the newest")
		}
	}
	c, err := r.Compare(ctx, r.tenant, name, options)
	if err != nil {
		return false, err
	}
	different = len(c.Objects)+len(c.Namespace)+len(c.Components)+len(c.Rendered) > 0
	preview := v1alpha1.Preview{Rendered: c.Rendered}
	if different {
		preview.Diffs = []v1alpha1.Diff{c.Diff}
		if other != "" {
			preview.Diffs[0].Environment += " to " + other
		}
	}
	return different, d.show(c, preview, func(t diffText) { t.comparison(c) })
}

// show prints the reply, the preview as Markdown, or the text.
func (d *diffing) show(reply any, preview v1alpha1.Preview, text func(diffText)) error {
	switch d.output.format {
	case formatText:
		text(d.diffText(d.colour))
	case formatMarkdown:
		if _, err := io.WriteString(d.out, markdown(preview)); err != nil {
			return err
		}
	default:
		if err := d.output.write(reply); err != nil {
			return err
		}
	}
	return renderedFault(preview.Rendered)
}

// parseRange gives 0 for an open end.
func parseRange(text string) (from, to int, ok bool) {
	first, second, ok := strings.Cut(text, "..")
	from, _ = strconv.Atoi(first)
	to, _ = strconv.Atoi(second)
	return from, to, ok && from > 0 && (to > 0 || second == "")
}
