package engine_test

import (
	"encoding/json"
	"slices"
	"strconv"

	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// cluster stands for a driver and all that lies behind it.
type cluster struct {
	objects map[rollout.ID]*object
	// receipts has that of each node's last write, which outlasts its object.
	receipts map[rollout.ID]rollout.Receipt
	writes   int
	// succeeded has the digest at which a node has been ready since its last attempt was asked for.
	succeeded map[rollout.ID]string
	// ran has the digest at which, besides, its contents have been whole and started.
	ran map[rollout.ID]string
}

type object struct {
	// Node is as it was last applied, but for a digest that was edited by hand.
	rollout.Node
	presence  rollout.Presence
	verdict   rollout.Verdict
	message   string
	suspended bool
	// holds is reported only once an attempt has ended.
	holds []string
	// uninstalls is set if the things that it made go with it.
	uninstalls bool
	// robbed is set while a removal has taken a thing that it made, and lost while a person has.
	robbed, lost bool
	// starting is set while its Pods are not ready, whatever the verdict. unwell describes any other fault.
	starting bool
	unwell   string
}

func (o *object) contents() rollout.ContentStatus {
	status := rollout.ContentStatus{Unwell: o.unwell}
	if o.starting {
		status.Short, status.Doubt = "Pods start", &rollout.Refusal{Verdict: rollout.Working, Message: "Pods start"}
	}
	if o.lost {
		status.Unwell, status.Damage, status.Doubt = "missing", "missing", &rollout.Refusal{Verdict: rollout.Failing, Message: "missing"}
	}
	return status
}

func newCluster() *cluster {
	return &cluster{
		objects:   map[rollout.ID]*object{},
		receipts:  map[rollout.ID]rollout.Receipt{},
		succeeded: map[rollout.ID]string{},
		ran:       map[rollout.ID]string{},
	}
}

// made returns the things that a node makes, which are all that its spec has.
func made(n rollout.Node) (things []string) {
	if err := json.Unmarshal(n.Spec, &things); err != nil {
		panic(err)
	}
	return things
}

func (c *cluster) write(step rollout.Entry) rollout.Receipt {
	switch o := c.objects[step.ID]; {
	case o == nil && step.Due == rollout.Apply:
		c.objects[step.ID] = &object{Node: step.Node, presence: rollout.Intact}
		c.attempt(step.ID)
	case o == nil:
		delete(c.succeeded, step.ID)
	case step.Due == rollout.Remove:
		o.presence, o.uninstalls = rollout.Terminating, !step.Retain
		delete(c.succeeded, step.ID)
	case o.presence == rollout.Terminating:
		delete(c.succeeded, step.ID)
	case step.Due != rollout.Apply:
		o.robbed = o.robbed && step.Due != rollout.Redo
		o.lost = o.lost && step.Due != rollout.Redo
		c.attempt(step.ID)
	case o.presence == rollout.Edited || o.Digest != step.Digest:
		o.Node, o.presence = step.Node, rollout.Intact
		c.attempt(step.ID)
	}
	c.writes++
	c.receipts[step.ID] = rollout.Receipt(strconv.Itoa(c.writes))
	return c.receipts[step.ID]
}

func (c *cluster) attempt(id rollout.ID) {
	c.objects[id].verdict, c.objects[id].message = rollout.Working, ""
	delete(c.succeeded, id)
	delete(c.ran, id)
}

// end ends an object's attempt.
func (c *cluster) end(id rollout.ID, verdict rollout.Verdict, message string) {
	o := c.objects[id]
	o.verdict, o.message, o.holds = verdict, message, made(o.Node)
	if verdict == rollout.Ready && o.presence == rollout.Intact {
		c.succeeded[id] = o.Digest
	}
}

// vanish takes an object away.
func (c *cluster) vanish(id rollout.ID) {
	gone := c.objects[id]
	delete(c.objects, id)
	if !gone.uninstalls {
		return
	}
	things := made(gone.Node)
	for _, o := range c.objects {
		o.robbed = o.robbed || slices.ContainsFunc(made(o.Node), func(thing string) bool { return slices.Contains(things, thing) })
	}
}

func (c *cluster) observe(id rollout.ID) rollout.Observation {
	o := c.objects[id]
	if o == nil {
		return rollout.Observation{Follows: c.receipts[id], Presence: rollout.Absent}
	}
	seen := rollout.Observation{
		Follows: c.receipts[id], Presence: o.presence, Digest: o.Digest,
		Verdict: o.verdict, Message: o.message, Holds: o.holds, ContentStatus: o.contents(),
	}
	if o.suspended {
		seen.Verdict, seen.Message = rollout.Suspended, "suspended"
	}
	return seen
}
