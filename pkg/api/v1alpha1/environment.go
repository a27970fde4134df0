package v1alpha1

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Environment is one running copy of a Stack.
type Environment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              EnvironmentSpec `json:"spec"`
}

// MarshalUnprotected encodes e as JSON with protected: false written out, which is how an admin lifts protection.
// [json.Marshal] leaves that field out.
func (e Environment) MarshalUnprotected() ([]byte, error) {
	type spec struct {
		EnvironmentSpec
		Protected bool `json:"protected"`
	}
	return json.Marshal(struct {
		Environment
		Spec spec `json:"spec"`
	}{e, spec{EnvironmentSpec: e.Spec}})
}

// EnvironmentSpec says which Stack runs where, and how this copy differs.
type EnvironmentSpec struct {
	// Stack names a Stack of the same tenant. It cannot change.
	Stack string `json:"stack"`
	// StackVersion pins a version. Without it the environment follows the newest.
	StackVersion int `json:"stackVersion,omitempty"`
	// Cluster defaults to "local". It cannot change.
	Cluster string `json:"cluster,omitempty"`
	// TargetNamespace defaults to NAME, or to TENANT--NAME outside the default
	// tenant. It cannot change.
	TargetNamespace string `json:"targetNamespace,omitempty"`
	// Shard is the sharding.fluxcd.io/key of its Flux objects. It is one of those
	// that the Cluster gives the tenant, and by default the first.
	Shard string `json:"shard,omitempty"`
	// Parameters gives values to the stack's parameters.
	Parameters map[string]Value `json:"parameters,omitempty"`

	// Sources are merged over the stack's.
	Sources map[string]*Source `json:"sources,omitempty"`
	// Namespace is merged over the stack's.
	Namespace *Namespace `json:"namespace,omitempty"`
	// Components are merged over the stack's.
	Components map[string]*Component `json:"components,omitempty"`
	// NotSecret adds to the stack's list of keys whose values only look like secrets.
	NotSecret []string `json:"notSecret,omitempty"`

	// Requires names other environments of the tenant. A revision releases nothing until
	// they are Ready, and they cannot be deleted before this one.
	Requires []string `json:"requires,omitempty"`

	// Borrow uses components of another environment, in place of deploying them.
	Borrow *Borrow `json:"borrow,omitempty"`
	// Lend says whether others may borrow from this environment. It defaults to true, unless it is protected.
	Lend *bool `json:"lend,omitempty"`

	// Timeout limits the time from a request to its verdict. It defaults to the server's.
	Timeout Duration `json:"timeout,omitempty"`
	// FailAfter fails a revision once a known cause has kept a component from being ready for so long, such as "2m".
	// Without it, such a revision waits for its deadline.
	FailAfter Duration `json:"failAfter,omitempty"`
	// OnFailure is "hold", the default, "rollback" or "continue".
	OnFailure OnFailure `json:"onFailure,omitempty"`
	// Updates is "auto", the default, or "manual", which it always is in a protected environment.
	Updates Updates `json:"updates,omitempty"`
	// Overrides is "allow", the default, or "refuse". That refuses set, promote and rollout, and drops the values
	// that they have left, so that this document is the only truth.
	Overrides OverridePolicy `json:"overrides,omitempty"`
	// Approval has each change wait until others have approved it.
	Approval *ApprovalPolicy `json:"approval,omitempty"`
	// Windows have each change wait for a time in which it is allowed.
	Windows *Windows `json:"windows,omitempty"`
	// PromoteFrom has each revision of another environment come here by itself, once it has soaked there.
	PromoteFrom *PromoteFrom `json:"promoteFrom,omitempty"`
	// Protected forbids deletion and guards the removal of components. It needs a StackVersion.
	// Only an admin lifts it, with false written out.
	Protected bool `json:"protected,omitempty"`
	// TTL is the time from the last apply to the environment's deletion, such as "72h" or "3d". It needs a unit, and is at most 365 days.
	TTL Duration `json:"ttl,omitempty"`
	// Volumes says whether deleting the environment may delete its volumes unasked. It is "keep" or "delete",
	// which is the default with a TTL.
	Volumes VolumePolicy `json:"volumes,omitempty"`
	// Access is "namespace", the default, or "cluster".
	Access Access `json:"access,omitempty"`
}

// Borrow names the environment that runs all components but a few.
type Borrow struct {
	// From has the same tenant, stack and cluster.
	From string `json:"from"`
	// Except names the components that are deployed here.
	Except []string `json:"except,omitempty"`
	// Secrets names the borrowed secret components whose Secrets are copied here. No other is.
	Secrets []string `json:"secrets,omitempty"`
}

// OnFailure says what happens after a revision has failed or timed out.
type OnFailure string

const (
	// OnFailureHold releases nothing more until a retry or a new revision.
	OnFailureHold OnFailure = "hold"
	// OnFailureRollback returns to the last revision that was ready.
	OnFailureRollback OnFailure = "rollback"
	// OnFailureContinue keeps releasing whatever becomes possible.
	OnFailureContinue OnFailure = "continue"
)

// Updates says what happens when a branch, a range or a moving tag has moved.
type Updates string

const (
	// UpdatesAuto makes a revision.
	UpdatesAuto Updates = "auto"
	// UpdatesManual shows the update as available, until a refresh.
	UpdatesManual Updates = "manual"
)

// VolumePolicy says whether an environment's volumes may go with it.
type VolumePolicy string

const (
	// VolumesKeep refuses to delete an environment that holds volumes, until the request consents.
	VolumesKeep VolumePolicy = "keep"
	// VolumesDelete gives that consent once and for all.
	VolumesDelete VolumePolicy = "delete"
)

// Access says where an environment's components may write.
type Access string

const (
	// AccessNamespace confines them to the environment's namespace.
	AccessNamespace Access = "namespace"
	// AccessCluster lets them write anything. It is for a Cluster's privileged tenants.
	AccessCluster Access = "cluster"
)
