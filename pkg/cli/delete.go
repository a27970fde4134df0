package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// deletion holds the flags of the command.
type deletion struct {
	client.DeleteOptions
	waiting
	yes bool
}

func (c *console) deleteCommand() *cobra.Command {
	var d deletion
	cmd := &cobra.Command{
		Use:   "delete KIND NAME",
		Short: "Delete an environment, a stack, a cluster or an unused volume claim",
		Long: `Delete an environment, a stack or a cluster. An environment's components are
uninstalled, dependants first, and then its namespace goes if stackbridge created
it. A protected or suspended environment is refused, and so is a stack or cluster
in use. On a terminal, it asks before it deletes an environment or a claim.

An environment whose volume claims would go with it needs --delete-volumes, unless
it has volumes: delete, as clones and those with a ttl do by default. A claim that
status lists as unused is deleted with "delete claim ENVIRONMENT/CLAIM".

It lists what an environment leaves behind: its hosts, whose DNS records may
stay, retained components and data, and its folder of Parameter Store.

With --orphan nothing is uninstalled: stackbridge takes its marks off, and Flux
goes on with the objects as they are. A component whose old files are still in
Git after a takeover goes back to those, with or without --orphan.`,
		Example: `  # Remove a preview, and wait until it is gone
  stackbridge delete environment pr-42 --wait

  # Remove the preview of a branch, unless it has expired already
  stackbridge delete environment --name-from "$BRANCH" --ignore-not-found

  # Remove an environment, with its data
  stackbridge delete environment old-customer --delete-volumes

  # Go back to plain Flux
  stackbridge export prod --flux > prod.yaml
  stackbridge delete environment prod --orphan --wait

  # Remove a stack that no environment uses
  stackbridge delete stack shop`,
		Args: argumentsOrBranch("KIND"),
	}
	cmd.Flags().BoolVar(&d.wait, "wait", false, "wait until an environment is gone")
	limitFlag(cmd, &d.limit)
	ignoreNotFound := cmd.Flags().Bool("ignore-not-found", false, "succeed if there is nothing of that name")
	cmd.Flags().BoolVar(&d.Orphan, "orphan", false, "leave an environment running under plain Flux")
	cmd.Flags().BoolVar(&d.DeleteVolumes, "delete-volumes", false, "delete an environment's volume claims too, with their data")
	cmd.Flags().BoolVarP(&d.yes, "yes", "y", false, "do not ask, which it does only on a terminal")
	nameFromFlag(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		d.yes = d.yes || !c.canAsk()
		ref, err := refToDelete(cmd, r.tenant, args, d.DeleteOptions)
		switch {
		case err != nil:
			return err
		case ref.Kind == kindClaim:
			err = c.deleteClaim(ctx, r, ref.Name, d)
		case ref.Kind == v1alpha1.KindEnvironment:
			err = c.deleteEnvironment(ctx, r, ref, d)
		default:
			err = c.deleteDocument(ctx, r, ref)
		}
		if *ignoreNotFound && client.IsAbsent(err) {
			where := ""
			if client.StatusCode(err) == http.StatusForbidden {
				where = " within the reach of your role"
			}
			say(c.out, "%s %s was not found%s", ref.Kind, ref.Name, where)
			return nil
		}
		return err
	})
}

// refToDelete reads what the arguments name.
func refToDelete(cmd *cobra.Command, tenant string, args []string, options client.DeleteOptions) (ref client.Ref, err error) {
	ref = client.Ref{Kind: kindClaim, Tenant: tenant}
	if !isClaim(args[0]) {
		ref.Kind, err = parseKind(args[0])
	}
	switch {
	case err != nil:
	case ref.Kind == v1alpha1.KindEnvironment:
		ref.Name, err = nameOrBranch(cmd, tenant, args[1:])
	case cmd.Flags().Changed(nameFrom):
		err = badInput("--name-from names only environments")
	case options.Orphan:
		err = badInput("--orphan leaves only environments running")
	case options.DeleteVolumes:
		err = badInput("--delete-volumes is only for environments")
	default:
		ref.Name = args[1]
	}
	return ref, err
}

func (c *console) deleteDocument(ctx context.Context, r *remote, ref client.Ref) error {
	if err := r.Delete(ctx, ref, client.DeleteOptions{}); err != nil {
		return err
	}
	if ref.Kind == v1alpha1.KindCluster {
		ref.Tenant = ""
	}
	say(c.out, "%s %s deleted", ref.Kind, qualified(ref.Tenant, ref.Name))
	return nil
}

func (c *console) deleteEnvironment(ctx context.Context, r *remote, ref client.Ref, d deletion) error {
	// The status goes with the environment, which may be at once. Not having it is no reason to refuse.
	before, unread := r.Status(ctx, r.tenant, ref.Name)
	if !d.yes {
		if err := c.confirmDeletion(ctx, r, before, ref.Name, d.DeleteOptions); err != nil {
			return err
		}
	}
	if err := r.Delete(ctx, ref, d.DeleteOptions); err != nil {
		return err
	}
	for _, h := range before.Handovers {
		if h.Component != "" && len(h.AppliedBy) > 0 {
			say(c.out, "%s goes back to %s, unless its file has just left Git", h.Component, h.From)
		}
	}
	if d.Orphan {
		return c.followOrphaning(ctx, r, ref.Name, d)
	}
	if unread != nil {
		say(c.err, "What %s leaves behind could not be read, and will be in its last event: %v", ref.Name, unread)
	}
	return c.followDeletion(ctx, r, ref.Name, d, before)
}

// followDeletion falls back on before for what is left behind, if it sees no later status.
func (c *console) followDeletion(ctx context.Context, r *remote, name string, d deletion, before v1alpha1.EnvironmentStatus) error {
	title := qualified(r.tenant, name)
	// Whoever cleans up after it must not remove a record that another environment needs.
	sayWarnings(c.out, before)
	if !d.wait {
		say(c.out, "Environment %s is being deleted%s", title, leftoverSection(before.Leftovers))
		return nil
	}
	say(c.out, "Environment %s is being deleted", title)
	status, err := c.awaitDeletion(ctx, r, name, d.waiting)
	if err != nil {
		return err
	}
	if status.Phase != v1alpha1.PhaseDeleting {
		status = before
	}
	say(c.out, "Environment %s deleted%s", title, leftoverSection(status.Leftovers))
	return nil
}

func (c *console) followOrphaning(ctx context.Context, r *remote, name string, d deletion) error {
	title := qualified(r.tenant, name)
	say(c.out, "Environment %s is being let go, and nothing is uninstalled", title)
	if !d.wait {
		return nil
	}
	_, err := c.awaitDeletion(ctx, r, name, d.waiting)
	if err == nil {
		say(c.out, "Environment %s deleted; what it ran is still running", title)
	}
	return err
}

// awaitDeletion returns the last status that it saw.
func (c *console) awaitDeletion(ctx context.Context, r *remote, name string, w waiting) (v1alpha1.EnvironmentStatus, error) {
	title := qualified(r.tenant, name)
	view := c.display()
	ctx, timer := w.limited(ctx)
	defer timer.stop()
	status, err := r.WaitDeleted(ctx, r.tenant, name, func(p client.Progress) {
		timer.start()
		view.update(title, p)
	})
	if err == nil {
		view.forget(title)
	}
	view.close()

	switch {
	case errors.Is(err, client.ErrOverdue):
		return status, deletionOverdue(title, status)
	case err != nil && timer.expired():
		return status, stillWaits(title, status, w.limit)
	case err != nil:
		return status, fmt.Errorf("%s: %w", title, err)
	}
	return status, nil
}

const kindClaim = "Claim"

var errNotDeleted = errors.New("nothing was deleted")

// confirmDeletion shows what deleting an environment takes along, and asks. A refusal comes before the question.
func (c *console) confirmDeletion(
	ctx context.Context, r *remote, status v1alpha1.EnvironmentStatus, name string, options client.DeleteOptions,
) error {
	effect, err := r.Deletion(ctx, r.tenant, name, options)
	if err != nil {
		return err
	}
	question := "Uninstall and delete environment " + qualified(r.tenant, name)
	switch {
	case options.Orphan:
		question = "Leave environment " + qualified(r.tenant, name) + " to Flux, and forget it"
	case effect.Unseen:
		question += ", with any volume claims that it has"
	case len(effect.Claims) > 0:
		question += ", with the data in " + contents.Describe(effect.Claims, status.Namespace)
	}
	if !c.agrees(printable(question) + "?") {
		return errNotDeleted
	}
	return nil
}

func isClaim(kind string) bool { return strings.TrimSuffix(strings.ToLower(kind), "s") == "claim" }

func (c *console) deleteClaim(ctx context.Context, r *remote, argument string, d deletion) error {
	environment, claim, _ := strings.Cut(argument, "/")
	if environment == "" || claim == "" {
		return badInput("name a claim as ENVIRONMENT/CLAIM; stackbridge status lists an environment's unused ones")
	}
	if !d.yes && !c.agrees(printable("Delete volume claim "+claim+" of "+qualified(r.tenant, environment)+", with its data?")) {
		return errNotDeleted
	}
	if err := r.DeleteClaim(ctx, r.tenant, environment, claim); err != nil {
		return err
	}
	say(c.out, "Volume claim %s of %s deleted", claim, qualified(r.tenant, environment))
	return nil
}
