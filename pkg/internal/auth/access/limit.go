package access

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Limit is all that the holder of a limited token may do: set parameters in a tenant, and see what comes of it.
type Limit struct {
	Tenant string
	v1alpha1.TokenLimit
}

// MaySet reports whether the caller's limit covers the given parameters of an environment, which may be none.
func (c Caller) MaySet(tenant, environment string, parameters ...string) bool {
	if c.Limit == nil || c.Limit.Tenant != tenant || !covers(c.Limit.Environments, environment) {
		return false
	}
	return !slices.ContainsFunc(parameters, func(name string) bool { return !covers(c.Limit.Parameters, name) })
}

func covers(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
