package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

const maxSelectorBytes = 1000

// Environment is what decides whether a limited grant reaches an environment.
type Environment struct {
	Tenant, Name string
	Labels       labels.Set
	// ClusterAccess is set if it has access: cluster. Whoever deploys there can write to every other namespace.
	ClusterAccess bool
}

// HasFor reports whether the caller has role for env, in its whole tenant or by a limited grant.
func (c Caller) HasFor(role v1alpha1.Role, env Environment) bool {
	return slices.ContainsFunc(c.Grants, func(g v1alpha1.Grant) bool { return gives(g, role, env.Tenant) && reaches(g.Reach, role, env) })
}

// HasPart reports whether the caller has role in tenant, if only for some environments. For all tenants it is [Caller.Has].
func (c Caller) HasPart(role v1alpha1.Role, tenant string) bool {
	if tenant == v1alpha1.AllTenants {
		return c.Has(role, tenant)
	}
	return slices.ContainsFunc(c.Grants, func(g v1alpha1.Grant) bool { return gives(g, role, tenant) })
}

// AsAuthor returns the caller without the grants for clones. Those write no document but by cloning, so no label can be forged.
func (c Caller) AsAuthor() Caller {
	c.Grants = slices.DeleteFunc(slices.Clone(c.Grants), func(g v1alpha1.Grant) bool { return g.ClonesOf != "" })
	return c
}

func reaches(r v1alpha1.Reach, role v1alpha1.Role, env Environment) bool {
	switch {
	case !r.Limited():
		return true
	case role == v1alpha1.RoleAdmin, role == v1alpha1.RoleDeployer && env.ClusterAccess:
		return false
	case r.ClonesOf != "":
		return env.Labels[v1alpha1.LabelClonedFrom] == r.ClonesOf && env.Name != r.ClonesOf ||
			env.Name == r.ClonesOf && role == v1alpha1.RoleViewer
	}
	selector, err := labels.Parse(r.Selector)
	return err == nil && !selector.Empty() && selector.Matches(env.Labels)
}

// cutReach splits ROLE[REACH].
func cutReach(text string) (role string, reach v1alpha1.Reach, err error) {
	role, rest, limited := strings.Cut(text, "[")
	inner, closed := strings.CutSuffix(rest, "]")
	if original, ok := strings.CutPrefix(inner, v1alpha1.ClonesOfPrefix); ok {
		reach.ClonesOf = original
	} else {
		reach.Selector = inner
	}
	if limited && (!closed || !reach.Limited()) {
		return role, reach, fmt.Errorf("%.80q is not ROLE[SELECTOR] or ROLE[%sENVIRONMENT], as in deployer[stage=dev]",
			text, v1alpha1.ClonesOfPrefix)
	}
	return role, reach, nil
}

// CheckGrant refuses a role that does not exist, and a limit that would not hold.
func CheckGrant(g v1alpha1.Grant) error {
	switch {
	case !slices.Contains(roles, g.Role):
		return fmt.Errorf("%.40q is no role; use viewer, deployer, approver or admin", g.Role)
	case !g.Limited():
		return nil
	case g.Role == v1alpha1.RoleAdmin:
		return errors.New("an admin makes tokens, and so cannot be limited to some environments; use viewer, deployer or approver")
	case g.ClonesOf == "":
		return checkSelector(g.Selector)
	case g.Selector != "":
		return errors.New("a role is limited either to a selector or to the clones of an environment; choose one")
	case g.Tenant == v1alpha1.AllTenants:
		return errors.New("the clones of an environment are in one tenant; name that in place of all")
	}
	return model.CheckName(g.ClonesOf)
}

func checkSelector(text string) error {
	if len(text) > maxSelectorBytes {
		return fmt.Errorf("a selector has at most %d bytes", maxSelectorBytes)
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return fmt.Errorf("the selector is not valid: %.200v; write one such as stage=dev", err)
	}
	requirements, _ := selector.Requirements()
	switch {
	case selector.Empty():
		return errors.New("the selector is empty; write one such as stage=dev")
	case slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == v1alpha1.LabelClonedFrom }):
		return fmt.Errorf("a role's selector cannot name %s; limit the role to the clones of an environment", v1alpha1.LabelClonedFrom)
	}
	return nil
}
