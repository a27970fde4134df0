package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) promoteCommand() *cobra.Command {
	var request v1alpha1.PromoteRequest
	cmd := &cobra.Command{
		Use:   "promote FROM TO",
		Short: "Give an environment the versions that another one runs",
		Long: `Carry the stack version, the exact commits, chart versions and image tags, and the
x-promote parameters of a Ready and Healthy environment to another of its stack.
TO keeps its other settings. What is carried is kept beside its document.

With --revision it carries what FROM ran then, even if FROM has moved on. With --only
it carries just what reaches those components, and refuses if another would change.
A value that was set in TO goes only with --undo-hotfix if FROM has never run it, or brings back what it replaced.

TO must end with the images that FROM runs, from whichever registry. Where that is
sure not to happen, nothing is changed. Otherwise --wait tells, and exits with 1.

With -o yaml or -o json nothing is stored: TO's document is printed with the result
in it, to be committed and applied.`,
		Example: `  stackbridge promote preprod prod --wait
  stackbridge promote preprod prod --revision 41 --only api,worker

  # Where prod's document lives in Git
  stackbridge promote preprod prod -o yaml > prod.new && mv prod.new environments/prod.yaml`,
		Args: arguments("FROM", "TO"),
	}
	out := c.outputFlag(cmd)
	cmd.Flags().IntVar(&request.Revision, "revision", 0, "the `number` of a revision of FROM that was Ready, in place of its newest")
	cmd.Flags().StringSliceVar(&request.Only, "only", nil, "the `names` of the components to promote, in place of all")
	allowDifferenceFlag(cmd, &request.AllowDifferences)
	undoHotfixFlag(cmd, &request.UndoHotfix)
	ch := confirmedChangeFlags(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		request.From = args[0]
		// An empty variable in a script must not widen the promotion.
		switch flags := cmd.Flags(); {
		case flags.Changed("revision") && request.Revision < 1:
			return badInput("--revision takes a number from 1; %s lists them", phrase.Command(r.tenant, "history", request.From))
		case flags.Changed("only") && len(request.Only) == 0:
			return badInput("--only takes the names of components, as in --only api,worker")
		}
		if !out.isText() {
			if ch.wait {
				return badInput("-o %s stores nothing, so there is nothing to wait for; drop --wait", out.format)
			}
			return c.printPromoted(ctx, r, args[1], request, out)
		}
		return c.sendChange(ctx, r, ch, func(options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
			request.ChangeOptions = options
			result, err := r.Promote(ctx, r.tenant, args[1], request)
			// After a question, this has been said.
			if err == nil && options.Expect == "" {
				say(c.out, "Carrying %s", describeCargo(result.Cargo))
				c.sayEffects(r.tenant, args[1], result)
			}
			// What is confirmed is what was shown, whatever FROM has by then.
			request.Revision = result.Cargo.Revision
			return result.ChangeResult, err
		})
	})
}

func allowDifferenceFlag(cmd *cobra.Command, allowed *[]string) {
	cmd.Flags().StringSliceVar(allowed, "allow-difference", nil, "the `names` of components, or of images, that need not be as tested")
}

func undoHotfixFlag(cmd *cobra.Command, consent *bool) {
	cmd.Flags().BoolVar(consent, "undo-hotfix", false, "replace values set in the target that the source has never run, or would revert")
}

func (c *console) sayEffects(tenant, to string, result v1alpha1.PromoteResult) {
	c.sayLeft(to, result.Left)
	c.sayHotfixes(to, result.Hotfixes)
	if result.Pinned {
		say(c.out, "This pins %s to version %d of its stack. To follow the newest again, run: %s",
			to, result.Cargo.StackVersion, phrase.Command(tenant, "unset", to, "stackVersion"))
	}
}

func (c *console) sayHotfixes(to string, parameters []string) {
	if len(parameters) > 0 {
		say(c.err, "This undoes the hotfix of %s in %s", strings.Join(parameters, ", "), to)
	}
}

func (c *console) printPromoted(ctx context.Context, r *remote, to string, request v1alpha1.PromoteRequest, out *output) error {
	// Consent to a loss is asked for when the document is applied.
	request.ChangeOptions = v1alpha1.ChangeOptions{DryRun: true, AllowReplace: true}
	request.WriteOut = true
	result, err := r.Promote(ctx, r.tenant, to, request)
	if err != nil {
		return err
	}
	c.sayLeft(to, result.Left)
	c.sayHotfixes(to, result.Hotfixes)
	if len(result.Stale) > 0 {
		say(c.err, "Earlier overrides would win over this document. After applying it, run: %s %s",
			phrase.Command(r.tenant, "unset", to), strings.Join(result.Stale, " "))
	}
	return out.write(result.Document)
}

func (c *console) sayLeft(name string, left []string) {
	for _, reason := range left {
		say(c.err, "Not carried to %s: %s", name, reason)
	}
}

func describeCargo(cargo v1alpha1.Cargo) string {
	if cargo.From == "" {
		return fmt.Sprintf("version %d", cargo.StackVersion)
	}
	what := slices.Clone(cargo.Only)
	if cargo.StackVersion != 0 {
		what = append(what, fmt.Sprintf("version %d", cargo.StackVersion))
	}
	return fmt.Sprintf("%s as in revision %d of %s", strings.Join(what, ", "), cargo.Revision, cargo.From)
}

func describePromotion(s *v1alpha1.PromotionStatus) string {
	if s == nil {
		return ""
	}
	return s.String()
}
