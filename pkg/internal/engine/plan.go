package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// ID names a node within its environment, as KIND/NAME.
type ID string

// Kind is the first part of id.
func (id ID) Kind() string {
	kind, _, _ := strings.Cut(string(id), "/")
	return kind
}

// Name is the rest of id.
func (id ID) Name() string {
	_, name, _ := strings.Cut(string(id), "/")
	return name
}

// Stage orders nodes beyond their edges: no node is released until all those
// of earlier stages are ready. The numbers are stored, and leave room between.
type Stage int

// The stages.
const (
	StageAccess Stage = 10
	// StagePrecondition holds back all but the namespace until something outside the environment is ready.
	StagePrecondition Stage = 12
	// StageLogin holds the Secrets that sources need.
	StageLogin   Stage = 15
	StageSource  Stage = 20
	StageRelease Stage = 30
)

// IdentityAlias is the Identity of a component that only points to something that runs elsewhere. Removing it loses nothing.
const IdentityAlias = "borrowed"

// Node is one thing to deliver. Its JSON form is stored, so some keys differ from their fields' names.
type Node struct {
	ID    ID            `json:"id"`
	Kind  nodekind.Kind `json:"kind"`
	Stage Stage         `json:"stage"`
	// Component is empty for a node that components share.
	Component string `json:"component,omitempty"`
	// Part names one of the applications that its component consists of.
	Part string `json:"part,omitempty"`
	// After names the nodes that must be ready first, and that go later.
	After []ID `json:"after,omitempty"`
	// ValuesFrom names the things that it takes values from, as observations hold them.
	// Producers are the nodes that are known beforehand to make those.
	ValuesFrom []string `json:"valuesFrom,omitempty"`
	Producers  []ID     `json:"makers,omitempty"`

	// Digest changes exactly when Spec does.
	Digest string          `json:"digest"`
	Spec   json.RawMessage `json:"spec"`

	// Identity describes what cannot change in place: a component whose
	// identity changes is removed before it is released again. The nodes of
	// one component have the same.
	Identity string `json:"identity,omitempty"`
	// Exclusive is something outside the node that two nodes must never hold at once.
	Exclusive string `json:"claim,omitempty"`
	// Retain leaves what the node made in place when the node is removed.
	Retain bool `json:"retain,omitempty"`
	// Data lists what the node keeps data in. Dropping any of it needs consent.
	Data []DataStore `json:"data,omitempty"`
	// Restricts marks a node that may stand in the way of others, such as a
	// quota. When it leaves the plan it is removed first, not last.
	Restricts bool `json:"restricts,omitempty"`
	// NoWait takes the driver's word for readiness, whatever the node's contents show.
	NoWait bool `json:"noWait,omitempty"`
	// Timeout, if set, limits the time from release to readiness.
	Timeout time.Duration `json:"timeout,omitempty"`

	// Tracks is the floating reference that a tracker follows. A tracker is ready by being there,
	// unless it is Unpinned: then the plan lacks its pin, and is replaced once that is known.
	Tracks   v1alpha1.FloatingRef `json:"tracks,omitzero"`
	Unpinned bool                 `json:"awaited,omitempty"`
	// Reads is the reference of a source for which Flux offers no pin. It reports its own content, without a tracker.
	Reads v1alpha1.FloatingRef `json:"reads,omitzero"`
	// Shard is that of the node's environment.
	Shard string `json:"shard,omitempty"`
}

// isRelease reports whether n is one of the objects that components run as.
func (n Node) isRelease() bool { return n.Stage == StageRelease && n.Kind == nodekind.Object }

// DataStore is a thing that holds data, such as a bucket.
type DataStore struct {
	// Name tells it from every other, and tells a person what it is.
	Name string `json:"name"`
	// Stays is set if it is left behind when it is dropped.
	Stays bool `json:"stays,omitempty"`
}

// Plan is what a revision wants. Nodes are in order of stage, and follow those that they are After.
type Plan struct {
	Nodes []Node `json:"nodes"`
	// Retain names components that have no nodes here, and whose workloads are to stay when theirs go.
	Retain []string `json:"retain,omitempty"`
	// LeftRunning holds delivered nodes that have no place here, and stay as they are all the same.
	LeftRunning []Node `json:"left,omitempty"`
	// FailAfter, if set, is how long a root cause may last before it fails its node.
	FailAfter time.Duration `json:"failAfter,omitempty"`
}

func (plan Plan) leaves(id ID) bool {
	return slices.ContainsFunc(plan.LeftRunning, func(n Node) bool { return n.ID == id })
}

// drops reports whether the plan lists the parts of n's component, and n's is not among them.
func (plan Plan) drops(n Node) bool {
	has := func(match func(part string) bool) bool {
		return slices.ContainsFunc(plan.Nodes, func(other Node) bool { return other.Component == n.Component && match(other.Part) })
	}
	return n.Part != "" && has(func(part string) bool { return part != "" }) && !has(func(part string) bool { return part == n.Part })
}

// Retaining returns the plan with a policy of retain for further components, whether or not it has them.
func (plan Plan) Retaining(components []string) Plan {
	plan.Nodes = slices.Clone(plan.Nodes)
	plan.Retain = slices.Concat(plan.Retain, components)
	for i, n := range plan.Nodes {
		plan.Nodes[i].Retain = n.Retain || slices.Contains(components, n.Component)
	}
	return plan
}

// Limiting returns the plan with a timeout for each node of a kind that has none.
func (plan Plan) Limiting(kind nodekind.Kind, timeout time.Duration) Plan {
	plan.Nodes = slices.Clone(plan.Nodes)
	for i, n := range plan.Nodes {
		if n.Kind == kind && n.Timeout == 0 {
			plan.Nodes[i].Timeout = timeout
		}
	}
	return plan
}

// Revision is a plan and the terms on which it is released.
type Revision struct {
	Number   int
	Plan     Plan
	Deadline time.Time
	// Continue keeps releasing after a failure.
	Continue bool
	// Rollback is set if the plan is one that was ready before.
	Rollback bool
	// Undoing is set for any rollback, also for one that keeps some changes.
	Undoing bool
	// UserRetry has unchanged releases put back what they have lost, and show again that they run.
	UserRetry bool
}
