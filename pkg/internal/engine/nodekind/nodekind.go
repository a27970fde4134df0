// Package nodekind is the table of the kinds of node. The engine reads their traits, and knows none but [Object] by name.
package nodekind

// Kind selects the driver that observes and writes a node. Its value is stored.
type Kind string

// The kinds.
const (
	// Object is a Kubernetes object, delivered the way that its Cluster says.
	Object Kind = "object"
	// Secret is a Kubernetes Secret, which never passes through Git.
	Secret Kind = "secret"
	// CloudFormation is a stack in AWS.
	CloudFormation Kind = "cloudformation"
	// Artifact is a set of objects that the server serves to Flux.
	Artifact Kind = "artifact"
	// Config tracks what a config server has.
	Config Kind = "config"
	// Requirement waits for another environment.
	Requirement Kind = "requirement"
	// Check is a Job or a query that tests other nodes.
	Check Kind = "check"
)

// Traits are the ways in which the engine treats a kind differently from the others.
type Traits struct {
	// WatchedByFlux is set if Flux notices a change by itself, and runs the releases that read the node again.
	WatchedByFlux bool
	// Served is set if Flux pulls the node from the server. What reads it cannot outlast the environment.
	Served bool
	// Placeholder is set if one node stands for all parts of its component until those are known.
	Placeholder bool
	// Precondition is set if the node makes nothing and only waits. A rollback does not wait for it.
	Precondition bool
	// RunsOnce is set if the node is a test, whose outcome holds until something before it changes. A rollback does not run it.
	RunsOnce bool
}

// Table has every kind. A test holds the controller to having a driver for each.
var Table = map[Kind]Traits{
	Object:         {},
	Secret:         {WatchedByFlux: true},
	CloudFormation: {},
	Artifact:       {Served: true},
	Config:         {Placeholder: true},
	Requirement:    {Precondition: true},
	Check:          {RunsOnce: true},
}

// Traits returns k's row of the table.
func (k Kind) Traits() Traits { return Table[k] }
