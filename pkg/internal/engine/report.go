package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// report turns the progress of nodes into the status of components.
func (d *decider) report() Report {
	report := Report{Health: v1alpha1.HealthHealthy, Problems: map[string]Problem{}}
	causes := d.waitCauses()
	for _, n := range d.in.Revision.Plan.Nodes {
		if n.Component == "" {
			d.reportShared(&report, n)
			continue
		}
		status := d.componentStatus(n, causes[n.ID])
		report.Health = worse(report.Health, status.Health)
		if n.Part != "" {
			status.Applications = []v1alpha1.ApplicationStatus{
				{Name: n.Part, Phase: status.Phase, Message: status.Message, Health: status.Health},
			}
			status.Message = phrase.Clause(n.Part, status.Message)
		}
		report.add(status, d.problem(n, causes[n.ID]))
	}
	for i, c := range report.Components {
		if c.Applications != nil && c.Phase == v1alpha1.PhaseReady && c.Health != v1alpha1.HealthDegraded {
			report.Components[i].Message = ""
		}
	}
	report.Notice = cmp.Or(report.Notice, d.unmet())
	d.reportLeft(&report)
	d.reportLeaving(&report)
	return report
}

// add lists the status of a node under its component.
// One of several nodes is shown by its first that has failed, is not ready or is Degraded, in that order.
func (r *Report) add(next v1alpha1.ComponentStatus, problem Problem) {
	i := r.index(next.Name)
	if i < 0 {
		r.Components = append(r.Components, next)
		r.Problems[next.Name] = problem
		return
	}
	first := r.Components[i]
	if severity(next) > severity(first) || severity(first) == 0 {
		r.Components[i] = next
		r.Problems[next.Name] = problem
	}
	r.Components[i].Health = worse(first.Health, next.Health)
	r.Components[i].Applications = slices.Concat(first.Applications, next.Applications)
}

func (r *Report) index(component string) int {
	return slices.IndexFunc(r.Components, func(c v1alpha1.ComponentStatus) bool { return c.Name == component })
}

func severity(c v1alpha1.ComponentStatus) int {
	switch {
	case c.Phase == v1alpha1.PhaseFailed || c.Phase == v1alpha1.PhaseTimedOut:
		return 3
	case c.Phase != v1alpha1.PhaseReady:
		return 2
	case c.Health == v1alpha1.HealthDegraded:
		return 1
	}
	return 0
}

// problem goes with the message in n's status, unless that speaks of another node.
func (d *decider) problem(n Node, c waitCause) Problem {
	e, delivered := d.delivered(n)
	if !delivered || d.progress[c.source].Failure != "" {
		return Problem{}
	}
	return cmp.Or(d.progress[n.ID].Problem, d.observation(e).HealthProblem)
}

// reportShared shows a fault of the namespace or its access. That of a source is shown by the components that read it.
func (d *decider) reportShared(report *Report, n Node) {
	if n.Stage != StageAccess || d.progress[n.ID].ready() {
		return
	}
	health, _ := d.health(n)
	report.Health = worse(report.Health, health)
	report.Notice = cmp.Or(report.Notice, notice(n.ID, d.progress[n.ID].Message))
}

// notice names the node once, whatever the words of its message.
func notice(id ID, message string) string {
	if message == "" || strings.HasPrefix(message, string(id)+" ") {
		return message
	}
	return string(id) + ": " + message
}

// waitCause is what keeps a node from its turn.
type waitCause struct {
	// source is the node's first source that is not ready.
	source ID
	// pending names the nearest nodes before it that are not ready.
	pending []string
	// failed names the failed components behind which it waits.
	failed []string
}

func (d *decider) waitCauses() map[ID]waitCause {
	causes := map[ID]waitCause{}
	// A failed source, or a node before those, stops every release, not only its readers'.
	var barrier []string
	for _, n := range d.in.Revision.Plan.Nodes {
		var c waitCause
		for _, id := range n.After {
			before := d.planned[id]
			c.failed = append(c.failed, causes[id].failed...)
			if d.progress[id].ready() {
				c.pending = append(c.pending, causes[id].pending...)
			} else {
				c.pending = append(c.pending, before.name())
			}
			switch {
			case before.Stage == StageSource && !d.progress[id].ready():
				c.source = cmp.Or(c.source, causes[id].source, id)
			case before.Component != "" && d.progress[id].Failure != "":
				c.failed = append(c.failed, before.Component)
			}
		}
		if n.Stage < StageSource && d.progress[n.ID].Failure != "" ||
			n.Stage == StageRelease && d.progress[c.source].Failure != "" {
			barrier = append(barrier, n.name())
		}
		c.pending = distinct(c.pending)
		c.failed = distinct(c.failed)
		causes[n.ID] = c
	}
	for id, c := range causes {
		if len(c.failed) == 0 {
			c.failed = barrier
			causes[id] = c
		}
	}
	return causes
}

func (d *decider) componentStatus(n Node, c waitCause) v1alpha1.ComponentStatus {
	progress, source := d.progress[n.ID], d.progress[c.source]
	health, degraded := d.health(n)
	status := v1alpha1.ComponentStatus{Name: n.Component, Health: health, StartedAt: progress.StartedAt, ReadyAt: progress.ReadyAt}
	e, delivered := d.delivered(n)
	inFlight := delivered && (e.Revision == d.in.Revision.Number || !progress.StartedAt.IsZero() || !d.out.State.ReadyAt.IsZero())

	switch {
	case source.Failure != "":
		status.Phase = source.Failure
		status.Message = string(c.source) + ": " + source.Message
		status.ReadyAt = source.ReadyAt
	case progress.ready():
		status.Phase = v1alpha1.PhaseReady
		status.Message = cmp.Or(degraded, progress.Message)
	case progress.Failure != "":
		status.Phase = progress.Failure
		status.Message = d.message(n)
	case inFlight:
		status.Phase = v1alpha1.PhaseProgressing
		status.Message = d.message(n)
	case len(c.failed) > 0:
		status.Phase = v1alpha1.PhaseBlocked
		status.Message = "blocked by " + phrase.List(c.failed)
		status.BlockedBy = c.failed
	default:
		status.Phase = v1alpha1.PhaseWaiting
		status.Message = d.waitingFor(n, c)
	}
	return status
}

// message is a node's last one, with the workloads that hold it up unless it has those already.
func (d *decider) message(n Node) string {
	progress := d.progress[n.ID]
	if progress.Erred() {
		return progress.Message
	}
	if progress.Wait.lasts() {
		return progress.Wait.message()
	}
	message, o := progress.Message, d.observation(d.inventory[n.ID])
	if progress.Lasted {
		message = sentence("; ", fmt.Sprintf("failAfter (%s) has passed", d.in.Revision.Plan.FailAfter), message)
	}
	if workloads := cmp.Or(o.Degraded, o.Unavailable); !strings.Contains(message, workloads) {
		return sentence("; ", message, workloads)
	}
	return message
}

func (d *decider) waitingFor(n Node, c waitCause) string {
	if d.out.State.Phase != v1alpha1.PhaseProgressing && !d.releasing() {
		return "held until a retry or a new revision"
	}
	if unmet := d.unmet(); unmet != "" {
		return unmet
	}
	if d.queued[n.ID] {
		return d.waitingForSlot()
	}
	if _, fetching := d.inventory[c.source]; fetching || c.source != "" && d.logins() == nil {
		return phrase.Clause("waiting for "+string(c.source), d.progress[c.source].Message)
	}
	if logins := d.logins(); n.Stage > StageLogin && logins != nil {
		return "waiting for " + phrase.List(logins)
	}
	if len(c.pending) > 0 {
		return "waiting for " + phrase.List(c.pending)
	}
	if awaited := d.runByOthers(n); awaited != "" {
		return awaited
	}
	for _, e := range d.inventory.where(d.leaving) {
		if e.Removing && (e.ID == n.ID || replaces(n, e)) {
			return phrase.Clause("waiting for the old "+string(e.ID)+" to go", d.removal(e).Message)
		}
	}
	return "waiting for earlier steps"
}

// logins names the components that sources still wait for.
func (d *decider) logins() (names []string) {
	for _, n := range d.in.Revision.Plan.Nodes {
		if n.Stage == StageLogin && !d.progress[n.ID].ready() {
			names = append(names, n.name())
		}
	}
	return names
}

// reportLeaving lists the components that have left the plan and are not gone yet.
func (d *decider) reportLeaving(report *Report) {
	listed := map[string]bool{"": true}
	for _, n := range d.planned {
		listed[n.Component] = true
	}
	for _, e := range d.inventory.where(d.leaving) {
		if listed[e.Component] {
			continue
		}
		listed[e.Component] = true
		status := v1alpha1.ComponentStatus{Name: e.Component, Phase: v1alpha1.PhaseWaiting, Health: v1alpha1.HealthUnknown}
		status.Message = "to be removed"
		if removal := d.removal(e); e.Removing {
			status.Phase = v1alpha1.PhaseDeleting
			status.Message = removal.Message
			report.Problems[e.Component] = removal.Problem
		}
		report.Components = append(report.Components, status)
	}
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func worse(a, b v1alpha1.Health) v1alpha1.Health {
	if a == v1alpha1.HealthHealthy || b == v1alpha1.HealthDegraded {
		return b
	}
	return a
}

func (n Node) name() string { return cmp.Or(sentence("/", n.Component, n.Part), string(n.ID)) }

// sentence joins the parts that are not empty.
func sentence(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// unmet says which preconditions the revision waits for, if any.
func (d *decider) unmet() string {
	var messages []string
	for _, n := range d.in.Revision.Plan.Nodes {
		if progress := d.progress[n.ID]; n.Stage == StagePrecondition && !progress.ready() {
			messages = append(messages, progress.Message)
		}
	}
	return sentence("; ", messages...)
}

func (d *decider) reportBlocker() {
	if d.in.Blocker != nil {
		d.out.Report.Notice = d.in.Blocker.Message
	}
}
