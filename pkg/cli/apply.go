package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func (c *console) applyCommand() *cobra.Command {
	var (
		paths   []string
		options client.ApplyOptions
		colour  string
	)
	cmd := &cobra.Command{
		Use:   "apply -f PATH",
		Short: "Store documents, and release what they change",
		Long: `Store all the documents given, or none if any has a problem. Each environment
that they change gets a new revision, which the server then releases. Applying
the same documents again changes nothing.

With --wait, it waits for every Environment given and for every one that follows
a Stack given. It exits with 0 if all become Ready, with 1 if any fails, and
otherwise with 3. Ending the command does not end the release.

With --dry-run, it shows what would change, and refuses what it would refuse without.`,
		Example: `  # Release everything in this folder, and exit with the verdict
  stackbridge apply -f . --wait

  # Release a generated environment for the tenant "payments"
  envsubst < preview.yaml | stackbridge apply -n payments -f -

  # Switch a component to another chart, which uninstalls the old one
  stackbridge apply -f stack.yaml --allow-replace`,
		Args: arguments(),
	}
	fileFlag(cmd, &paths)
	w := waitFlag(cmd)
	allowReplaceFlag(cmd, &options.AllowReplace)
	cmd.Flags().BoolVar(&options.TakeOver, "take-over", false, "claim documents that a Kubernetes resource manages")
	dryRunFlag(cmd, &options.DryRun)
	renderedFlag(cmd, &options.Rendered)
	colourFlag(cmd, &colour)
	return c.online(cmd, func(ctx context.Context, r *remote, _ []string) error {
		if options.Rendered && !options.DryRun {
			return errRenderedNeedsDryRun
		}
		files, err := c.filesToSend(paths)
		if err != nil {
			return err
		}
		options.Tenant = r.tenant
		result, err := r.Apply(ctx, files, options)
		if errors.Is(err, client.ErrUnreachable) {
			return fmt.Errorf("%w\nIt is safe to apply the same documents again", err)
		} else if err != nil {
			return err
		}
		if options.DryRun {
			c.diffText(colour).preview(v1alpha1.Preview{Documents: result.Documents, Diffs: result.Diffs, Rendered: result.Rendered})
			say(c.out, dryRunNote)
			return renderedFault(result.Rendered)
		}
		for _, document := range result.Documents {
			say(c.out, "%s", applied(document, ""))
		}
		return c.follow(ctx, r, w, result.Revisions...)
	})
}

// applied says what became of a document, or with the mood "would be ", what would.
func applied(document v1alpha1.AppliedDocument, mood string) string {
	outcome := "unchanged"
	if document.Action != v1alpha1.ActionNone {
		outcome = mood + string(document.Action) + "d"
	}
	if document.Version != 0 {
		outcome += fmt.Sprintf(" (version %d)", document.Version)
	}
	if fields := document.DroppedOverrides; len(fields) > 0 {
		outcome += ", which drops what was set beside it: " + strings.Join(fields, ", ")
	}
	for _, change := range document.Policies {
		outcome += "; " + describeChange(change)
	}
	if document.VolumesExpire {
		outcome += "; with a ttl, any volume claims are deleted along with it, unless it has spec.volumes: keep"
	}
	return fmt.Sprintf("%s %s %s", document.Kind, qualified(document.Tenant, document.Name), outcome)
}
