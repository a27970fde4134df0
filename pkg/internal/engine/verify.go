package engine

// MustVerify reports whether the driver's Ready is not enough for e: its contents must show that it runs.
// They do so once for each write, and once more for a repair. After that they only count for health.
func (in Input) MustVerify(e Entry) bool {
	return e.isRelease() && !e.NoWait && (!e.UnverifiedSince.IsZero() || in.repairs(e))
}

// repairs reports whether the revision is a repair that has yet to see e ready.
func (in Input) repairs(e Entry) bool { return in.Revision.UserRetry && !in.State.Nodes[e.ID].WasReady }

// repairable reports whether a repair still owes e its one Redo. That is not spent on running a failed Job again.
func (d *decider) repairable(e Entry) bool {
	o := d.observation(e)
	failed := o.NotRunning != nil && o.NotRunning.Status == Stalled && e.Revision == d.in.Revision.Number
	return d.in.repairs(e) && !d.progress[e.ID].Redone && o.Status == Ready && o.Repairable != "" && !failed
}

// verify is the condition of e's contents, where its driver says that it is ready.
func (d *decider) verify(e Entry, o Observation) Condition {
	switch {
	case d.repairable(e):
		return Condition{Unready, o.Repairable, o.RepairProblem}
	case d.in.MustVerify(e) && o.NotRunning != nil:
		return *o.NotRunning
	case d.in.MustVerify(e) && d.in.repairs(e) && o.Repairable != "":
		return Condition{Failing, o.Repairable, o.RepairProblem}
	}
	return o.condition(Ready)
}

// retryAction is the action that gives e a new attempt. A driver that takes it for ready would do nothing on a retry.
func (d *decider) retryAction(e Entry) Action {
	if o := d.observation(e); o.Status == Ready && o.Repairable != "" {
		return Redo
	}
	return Retry
}
