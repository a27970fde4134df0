package engine_test

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// cluster stands for a driver and all that lies behind it.
type cluster struct {
	objects map[engine.ID]*object
	// receipts has that of each node's last write, which outlasts its object.
	receipts map[engine.ID]engine.Receipt
	writes   int
	// succeeded has the digest at which a node has been ready since its last attempt was asked for.
	succeeded map[engine.ID]string
	// ran has the digest at which, besides, its contents have been whole and started.
	ran map[engine.ID]string
}

type object struct {
	// Node is as it was last applied, but for a digest that was edited by hand.
	engine.Node
	presence  engine.Presence
	verdict   engine.Status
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

func (o *object) contents() engine.ContentStatus {
	status := engine.ContentStatus{Degraded: o.unwell}
	if o.starting {
		status.Unavailable = "Pods start"
		status.NotRunning = &engine.Refusal{Status: engine.Working, Message: "Pods start"}
	}
	if o.lost {
		status.Degraded = "missing"
		status.Repairable = "missing"
		status.NotRunning = &engine.Refusal{Status: engine.Failing, Message: "missing"}
	}
	return status
}

func newCluster() *cluster {
	return &cluster{
		objects:   map[engine.ID]*object{},
		receipts:  map[engine.ID]engine.Receipt{},
		succeeded: map[engine.ID]string{},
		ran:       map[engine.ID]string{},
	}
}

// made returns the things that a node makes, which are all that its spec has.
func made(n engine.Node) (things []string) {
	if err := json.Unmarshal(n.Spec, &things); err != nil {
		panic(err)
	}
	return things
}

func (c *cluster) write(step engine.Entry) engine.Receipt {
	switch o := c.objects[step.ID]; {
	case o == nil && step.Pending == engine.Apply:
		c.objects[step.ID] = &object{Node: step.Node, presence: engine.Intact}
		c.attempt(step.ID)
	case o == nil:
		delete(c.succeeded, step.ID)
	case step.Pending == engine.Remove:
		o.presence = engine.Terminating
		o.uninstalls = !step.Retain
		delete(c.succeeded, step.ID)
	case o.presence == engine.Terminating:
		delete(c.succeeded, step.ID)
	case step.Pending != engine.Apply:
		o.robbed = o.robbed && step.Pending != engine.Redo
		o.lost = o.lost && step.Pending != engine.Redo
		c.attempt(step.ID)
	case o.presence == engine.Edited || o.Digest != step.Digest:
		o.Node = step.Node
		o.presence = engine.Intact
		c.attempt(step.ID)
	}
	c.writes++
	c.receipts[step.ID] = engine.Receipt(strconv.Itoa(c.writes))
	return c.receipts[step.ID]
}

func (c *cluster) attempt(id engine.ID) {
	c.objects[id].verdict = engine.Working
	c.objects[id].message = ""
	delete(c.succeeded, id)
	delete(c.ran, id)
}

// end ends an object's attempt.
func (c *cluster) end(id engine.ID, verdict engine.Status, message string) {
	o := c.objects[id]
	o.verdict = verdict
	o.message = message
	o.holds = made(o.Node)
	if verdict == engine.Ready && o.presence == engine.Intact {
		c.succeeded[id] = o.Digest
	}
}

// vanish takes an object away.
func (c *cluster) vanish(id engine.ID) {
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

func (c *cluster) observe(id engine.ID) engine.Observation {
	o := c.objects[id]
	if o == nil {
		return engine.Observation{Receipt: c.receipts[id], Presence: engine.Absent}
	}
	seen := engine.Observation{
		Receipt: c.receipts[id], Presence: o.presence, Digest: o.Digest,
		Status: o.verdict, Message: o.message, Objects: o.holds, ContentStatus: o.contents(),
	}
	if o.suspended {
		seen.Status = engine.Suspended
		seen.Message = "suspended"
	}
	return seen
}
