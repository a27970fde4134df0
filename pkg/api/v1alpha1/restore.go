package v1alpha1

import "time"

// KindRestore is the kind of an event about a restored database.
const KindRestore = "Restore"

// Restore describes the last time that the server found its database to be a restored backup.
// Its lists name things as TENANT/NAME.
type Restore struct {
	// NoticedAt is zero if there has been none.
	NoticedAt time.Time `json:"noticedAt,omitzero"`
	// Evidence says how it showed.
	Evidence string `json:"evidence,omitempty"`
	// Unconfirmed is set until an admin has confirmed it.
	Unconfirmed bool `json:"unconfirmed"`

	// Tokens are the API tokens that confirming revokes.
	Tokens []string `json:"tokens,omitempty"`
	// Rollouts are those that confirming pauses.
	Rollouts []string `json:"rollouts,omitempty"`
	// Waiting are the environments whose waiting revision confirming withdraws.
	Waiting []string `json:"waiting,omitempty"`
	// Expiries are the environments whose expiry confirming lifts.
	Expiries []string `json:"expiries,omitempty"`
	// Environments are those that the server has found to differ from the backup. Each waits to be adopted.
	Environments []HeldEnvironment `json:"environments,omitempty"`

	// Digest stands for what confirming would do.
	Digest string `json:"digest,omitempty"`
}

// HeldEnvironment is one in which nothing is changed, with the reason.
type HeldEnvironment struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// ConfirmRestoreRequest ends the hold after a restore. Each list takes TENANT/NAME, or * for all.
type ConfirmRestoreRequest struct {
	// Digest is that of the Restore that was shown.
	Digest string `json:"digest"`
	// KeepTokens work again, even if they were revoked after the backup.
	KeepTokens []string `json:"keepTokens,omitempty"`
	// KeepExpiries are environments that expire when the backup says.
	KeepExpiries []string `json:"keepExpiries,omitempty"`
	// Redeploy are environments that are brought back if they are gone.
	Redeploy []string `json:"redeploy,omitempty"`
}
