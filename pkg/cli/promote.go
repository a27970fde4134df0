package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) promoteCommand() *cobra.Command {
	var allowed []string
	cmd := &cobra.Command{
		Use:   "promote FROM TO",
		Short: "Give an environment the versions that another one runs",
		Long: `Carry the stack version, the exact commits, chart versions and image tags, and the
x-promote parameters of a Ready and Healthy environment to another of its stack.
TO keeps its other settings. What is carried is kept beside its document.

TO must end with the images that FROM runs, from whichever registry. Where that is
sure not to happen, nothing is changed. Otherwise --wait tells, and exits with 1.

With -o yaml or -o json nothing is stored: TO's document is printed with the result
in it, to be committed and applied.`,
		Example: `  stackbridge promote preprod prod --wait

  # Where prod's document lives in Git
  stackbridge promote preprod prod -o yaml > prod.new && mv prod.new environments/prod.yaml`,
		Args: arguments("FROM", "TO"),
	}
	out := c.outputFlag(cmd)
	allowDifferenceFlag(cmd, &allowed)
	ch := confirmedChangeFlags(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		request := v1alpha1.PromoteRequest{From: args[0], AllowDifferences: allowed}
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
				c.sayLeft(args[1], result.Left)
			}
			return result.ChangeResult, err
		})
	})
}

func allowDifferenceFlag(cmd *cobra.Command, allowed *[]string) {
	cmd.Flags().StringSliceVar(allowed, "allow-difference", nil, "the `names` of components, or of images, that need not be as tested")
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
	return fmt.Sprintf("version %d as in revision %d of %s", cargo.StackVersion, cargo.Revision, cargo.From)
}
