package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) adoptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt ENVIRONMENT",
		Short: "Take over a namespace, and the releases that run in it",
		Long: `stackbridge writes nothing to a namespace whose mark is missing, is another's,
or is unknown to the database, as after restoring a backup. This shows what
taking the namespace over would change, and asks before it does so. Where
standard input is no terminal, it needs --yes.

Where a HelmRelease, a Kustomization or plain Helm runs a component already, it
hands those over one at a time, without uninstalling. It then waits, as with
--wait, and ends by saying which old files can leave Git. The server goes on by
itself if either is interrupted; run adopt again to see the files again.`,
		Example: `  # See the changes, and decide
  stackbridge adopt preprod

  # In a script
  stackbridge adopt preprod --yes --wait`,
		Args: arguments("ENVIRONMENT"),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	w := waitFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		name := args[0]
		adoption, err := r.Adoption(ctx, r.tenant, name)
		if err != nil {
			return err
		}
		if adoption.Reason == "" {
			say(c.out, "Everything is taken over.%s", oldFiles(adoption.OldFiles))
			return nil
		}
		c.showAdoption(adoption)
		if len(adoption.Obstacles) > 0 {
			return badInput("nothing was adopted:\n  %s", strings.Join(adoption.Obstacles, "\n  "))
		}
		if !*yes {
			if err := c.confirm("Adopt it?", "nothing was adopted"); err != nil {
				return err
			}
		}
		ref, err := r.Adopt(ctx, r.tenant, name, adoption.Mark)
		if err != nil {
			return err
		}
		say(c.out, "Namespace %s adopted", adoption.Namespace)
		if ref.Revision == 0 {
			return c.followDeletion(ctx, r, name, deletion{waiting: *w}, v1alpha1.EnvironmentStatus{})
		}
		if len(adoption.Handovers) == 0 {
			return c.follow(ctx, r, w, ref)
		}
		// Old files may leave Git only after the verdict.
		w.wait = true
		if err := c.follow(ctx, r, w, ref); err != nil {
			say(c.err, "Keep the old files in Git. Go on with %s, or go back with %s --orphan.",
				phrase.Command(r.tenant, "retry", name), phrase.Command(r.tenant, "delete environment", name))
			return err
		}
		say(c.out, "\nEverything is taken over. If you apply files or run helm for these releases by hand, stop now.%s",
			oldFiles(adoption.OldFiles))
		return nil
	})
}

func (c *console) showAdoption(adoption v1alpha1.Adoption) {
	changes := section(adoption.Changes, "ACTION OBJECT", func(change v1alpha1.ObjectChange) []string {
		return []string{string(change.Action), change.Object}
	})
	say(c.out, "%s%s%s\n", phrase.Clause("Namespace "+adoption.Namespace, adoption.Reason),
		cmp.Or(changes, "\nAdopting it changes no object."), handoverSection(adoption.Handovers))
	for _, warning := range adoption.Warnings {
		say(c.out, "Warning: %s", warning)
	}
}

func handoverSection(handovers []v1alpha1.Handover) string {
	return section(handovers, "TAKEOVER FROM APPLIED-BY MESSAGE", func(h v1alpha1.Handover) []string {
		return []string{orDash(h.Component), h.From, orDash(strings.Join(h.AppliedBy, ", ")), h.Message}
	})
}

// oldFiles lists what can leave Git, and what must stay.
func oldFiles(files []v1alpha1.OldFile) (text string) {
	stays := func(f v1alpha1.OldFile) bool { return f.Keep != "" }
	if leave := slices.DeleteFunc(slices.Clone(files), stays); len(leave) > 0 {
		text = "\n\nThe files of these can now leave Git, unless another stage or cluster still builds on them:" +
			section(leave, "OBJECT REPOSITORY PATH", func(f v1alpha1.OldFile) []string {
				return []string{f.Object, orDash(f.Repository), f.Path}
			})
	}
	if keep := slices.DeleteFunc(slices.Clone(files), func(f v1alpha1.OldFile) bool { return !stays(f) }); len(keep) > 0 {
		text += "\n\nThese must stay, or Flux prunes them:" +
			section(keep, "OBJECT PATH REASON", func(f v1alpha1.OldFile) []string { return []string{f.Object, f.Path, f.Keep} })
	}
	return text
}
