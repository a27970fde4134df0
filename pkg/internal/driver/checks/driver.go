// Package checks is the driver for checks. It runs their Jobs, and asks Prometheus for their metrics.
// The engine decides when one runs, and remembers how it ended. A receipt is the name of a run.
package checks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// longestPrefix leaves room in a Pod's name for the revision, a hash and Kubernetes' own suffix.
const longestPrefix = 38

// Driver drives the checks of one cluster's environments. Every observation is fresh.
type Driver struct {
	Jobs    Jobs
	Metrics *Metrics
}

// Observe looks only at runs that are under way, and stops asking for the metrics that nobody waits for.
func (d *Driver) Observe(ctx context.Context, t driver.Target, entries []engine.Entry, _ driver.Fresh) (engine.Observations, error) {
	observed, wanted := engine.Observations{}, map[engine.Receipt]model.MetricCheck{}
	for _, e := range entries {
		check, err := render.CheckOf(e.Node)
		if err != nil {
			return nil, err
		}
		planned := slices.ContainsFunc(t.Plan.Nodes, func(n engine.Node) bool { return n.Digest == e.Digest }) && !t.Deleting
		o := engine.Observation{Presence: engine.Intact, Status: engine.Working}
		switch {
		case e.Pending != "":
		case e.Removing:
			o.Presence = engine.Absent
		case e.Outcome != nil:
			o.Status = e.Outcome.Status
		case !planned:
		case check.Job != nil:
			o = d.Jobs.observe(ctx, t.Namespace, string(e.Receipt))
		default:
			wanted[e.Receipt] = *check.Metric
			o = d.Metrics.observe(t.Namespace, e.Receipt, *check.Metric)
		}
		o.Receipt = e.Receipt
		o.Digest = e.Digest
		o.Fresh = true
		observed[e.ID] = o
	}
	d.Metrics.follow(t.Tenant, t.Namespace, wanted)
	return observed, nil
}

// Write starts a run in place of the one before. For an entry that has its outcome already, it only ends that one.
func (d *Driver) Write(ctx context.Context, t driver.Target, e engine.Entry) engine.Entry {
	name := runName(t, e)
	check, err := render.CheckOf(e.Node)
	switch {
	case err != nil, check.Job == nil:
	case e.Pending == engine.Remove:
		err = d.Jobs.remove(ctx, t.Namespace, e)
	case e.Outcome != nil:
		err = d.Jobs.retire(ctx, t.Namespace, e.Component, name)
	default:
		err = d.Jobs.start(ctx, t, e.Component, name, *check.Job)
	}
	if err != nil {
		return e.Refused(driver.Refusal(err))
	}
	return e.Accepted(engine.Receipt(name))
}

// runName is the same when a write is repeated, and differs from that of the run before.
func runName(t driver.Target, e engine.Entry) string {
	sum := sha256.Sum256(fmt.Appendln(nil, t.Mark.Environment, e.Digest, e.Receipt))
	prefix := strings.TrimRight(e.Component[:min(len(e.Component), longestPrefix)], "-")
	return fmt.Sprintf("%s-r%d-%x", prefix, e.Revision, sum[:4])
}
