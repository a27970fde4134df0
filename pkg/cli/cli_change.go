package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// change holds the flags of a command that makes revisions and shows their diffs.
type change struct {
	v1alpha1.ChangeOptions
	*waiting
	yes bool
}

var errRenderedNeedsDryRun = badInput("--rendered shows a change without making it; add --dry-run")

func renderedFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "rendered", false, "with --dry-run, also show what the charts and overlays render")
}

func changeFlags(cmd *cobra.Command) *change {
	ch := &change{waiting: waitFlag(cmd), yes: true}
	allowReplaceFlag(cmd, &ch.AllowReplace)
	dryRunFlag(cmd, &ch.DryRun)
	renderedFlag(cmd, &ch.Rendered)
	return ch
}

// confirmedChangeFlags is changeFlags for a command that asks first, where there is a terminal.
func confirmedChangeFlags(cmd *cobra.Command) *change {
	ch := changeFlags(cmd)
	cmd.Flags().BoolVarP(&ch.yes, "yes", "y", false, "do not ask, which it does only on a terminal")
	return ch
}

// sendChange sends a change and shows its diffs. If it asks first, the server holds the change to what was shown.
func (c *console) sendChange(
	ctx context.Context, r *remote, ch *change, send func(v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error),
) error {
	options := ch.ChangeOptions
	options.DryRun = ch.DryRun || c.canAsk() && !ch.yes
	if options.Rendered && !options.DryRun {
		return errRenderedNeedsDryRun
	}
	result, err := send(options)
	if err != nil {
		return err
	}
	c.showDiffs(result.Diffs)
	c.diffText(colourAuto).rendered(result.Rendered)
	if ch.DryRun {
		say(c.out, dryRunNote)
		return renderedFault(result.Rendered)
	}
	if options.DryRun {
		if slices.ContainsFunc(result.Diffs, func(d v1alpha1.Diff) bool { return len(d.Objects) > 0 }) && !c.agrees("Go ahead?") {
			return errors.New("nothing was changed")
		}
		options.DryRun = false
		options.Rendered = false
		options.Expect = result.Digest
		if result, err = send(options); err != nil {
			return err
		}
	}
	return c.follow(ctx, r, ch.waiting, result.Revisions...)
}
