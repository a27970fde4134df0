package v1alpha1

import "time"

// AllTenants stands for every tenant, in a Grant and in a Cluster's lists.
const AllTenants = "*"

// Role is what someone may do in a tenant. Each includes RoleViewer, and RoleAdmin includes all.
type Role string

const (
	// RoleViewer reads documents, statuses and events.
	RoleViewer Role = "viewer"
	// RoleDeployer also applies and deletes Stacks and Environments, and retries.
	RoleDeployer Role = "deployer"
	// RoleApprover is a viewer who approves and rejects revisions. It is no deployer, and no deployer is one.
	RoleApprover Role = "approver"
	// RoleAdmin also manages tokens, and takes documents over from Kubernetes.
	// The admin of AllTenants alone edits Clusters and adopts namespaces.
	RoleAdmin Role = "admin"
)

// Grant gives a role in one tenant, or in AllTenants.
type Grant struct {
	Tenant string `json:"tenant"`
	Role   Role   `json:"role"`
	Reach
}

// String gives the grant as TENANT:ROLE, followed by any limit in brackets.
func (g Grant) String() string {
	text := g.Tenant + ":" + string(g.Role)
	switch {
	case g.ClonesOf != "":
		return text + "[" + ClonesOfPrefix + g.ClonesOf + "]"
	case g.Selector != "":
		return text + "[" + g.Selector + "]"
	}
	return text
}

// ClonesOfPrefix tells the name of an original from a selector, in the text of a Grant.
const ClonesOfPrefix = "clones-of:"

// Reach limits a role other than RoleAdmin to some environments. At most one field is set, and none for the whole tenant.
type Reach struct {
	// Selector picks environments by their labels.
	Selector string `json:"selector,omitempty"`
	// ClonesOf names an environment. The role holds for its clones, and it can be read itself.
	ClonesOf string `json:"clonesOf,omitempty"`
}

// Limited reports whether r is less than the whole tenant.
func (r Reach) Limited() bool { return r != Reach{} }

// Identity is who the server takes a caller for.
type Identity struct {
	// Name is what the event log shows: admin, user:NAME or token:TENANT/NAME.
	Name   string  `json:"name"`
	Grants []Grant `json:"grants"`
	// Limit is that of a limited token, which has no grants.
	Limit TokenLimit `json:"limit,omitzero"`
	// ExpiresAt is the end of the bearer token, if it has one.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// SignIn tells a client where to get a token. It is empty if the server accepts no JWTs.
type SignIn struct {
	Issuer   string `json:"issuer,omitempty"`
	Audience string `json:"audience,omitempty"`
	// ClientID and Scopes are those that people sign in with.
	ClientID string   `json:"clientId,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}
