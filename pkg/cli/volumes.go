package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

const kindClaim = "Claim"

var errNotDeleted = errors.New("nothing was deleted")

// confirmDeletion shows what deleting an environment takes along, and asks. A refusal comes before the question.
func (c *console) confirmDeletion(ctx context.Context, r *remote, status v1alpha1.EnvironmentStatus, name string, options client.DeleteOptions) error {
	deletion, err := r.Deletion(ctx, r.tenant, name, options)
	if err != nil {
		return err
	}
	question := "Uninstall and delete environment " + qualified(r.tenant, name)
	switch {
	case options.Orphan:
		question = "Leave environment " + qualified(r.tenant, name) + " to Flux, and forget it"
	case deletion.Unseen:
		question += ", with any volume claims that it has"
	case len(deletion.Claims) > 0:
		question += ", with the data in " + contents.Describe(deletion.Claims, status.Namespace)
	}
	if !c.agrees(printable(question) + "?") {
		return errNotDeleted
	}
	return nil
}

func isClaim(kind string) bool { return strings.TrimSuffix(strings.ToLower(kind), "s") == "claim" }

func (c *console) deleteClaim(ctx context.Context, r *remote, argument string, ask bool) error {
	environment, claim, _ := strings.Cut(argument, "/")
	if environment == "" || claim == "" {
		return badInput("name a claim as ENVIRONMENT/CLAIM; stackbridge status lists an environment's unused ones")
	}
	if ask && !c.agrees(printable("Delete volume claim "+claim+" of "+qualified(r.tenant, environment)+", with its data?")) {
		return errNotDeleted
	}
	if err := r.DeleteClaim(ctx, r.tenant, environment, claim); err != nil {
		return err
	}
	say(c.out, "Volume claim %s of %s deleted", claim, qualified(r.tenant, environment))
	return nil
}

func unusedClaimSection(claims []v1alpha1.UnusedClaim) string {
	return section(claims, "UNUSED-CLAIM LEFT-BY DELETE-WITH", func(claim v1alpha1.UnusedClaim) []string {
		return []string{claim.Name, orDash(claim.Component), claim.DeleteWith}
	})
}
