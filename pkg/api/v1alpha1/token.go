package v1alpha1

import "time"

const (
	// KindToken is the kind of an event about an API token.
	KindToken = "Token"
	// TokenPrefix starts the secret of every API token, so that scanners can find one that has leaked.
	TokenPrefix = "sbt_"
)

// TokenRequest asks for an API token.
type TokenRequest struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Reach
	// LifetimeSeconds is 30 days if omitted, and at most 365 days.
	LifetimeSeconds int64 `json:"lifetimeSeconds,omitempty"`
	// Limit needs the role deployer, in one tenant, and no Reach.
	Limit TokenLimit `json:"limit,omitzero"`
}

// TokenLimit confines a token to setting parameters, and to watching the environments where it may.
// A list that is empty allows any name, and a limit with two empty lists is none.
type TokenLimit struct {
	Environments []string `json:"environments,omitempty"`
	Parameters   []string `json:"parameters,omitempty"`
}

// IsZero reports whether l is no limit.
func (l TokenLimit) IsZero() bool { return len(l.Environments)+len(l.Parameters) == 0 }

// Token describes an API token, without its secret.
type Token struct {
	// Tenant may be AllTenants.
	Tenant    string     `json:"tenant"`
	Name      string     `json:"name"`
	Role      Role       `json:"role"`
	Limit     TokenLimit `json:"limit,omitzero"`
	CreatedBy string     `json:"createdBy"`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt time.Time  `json:"expiresAt"`
	Expired   bool       `json:"expired"`
	Reach
}

// CreatedToken is the only reply that holds a token's secret.
type CreatedToken struct {
	Token
	Secret string `json:"secret"`
}
