package engine

import (
	"cmp"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// Patience is how long a shortfall must last to be a fault. A new node and its images take less.
	Patience = 2 * time.Minute
	// shortfallLook is the pause between two looks at a shortfall, because Pods are not watched.
	shortfallLook = 3 * time.Second
)

// Shortfall is a time in which a node runs less than it should. Its JSON form is stored.
type Shortfall struct {
	Since time.Time `json:"since"`
	// Fault stays set until the shortfall ends, so Pods that fail and start again by turns do not change the health.
	Fault bool `json:"fault,omitempty"`
}

// followShortfalls begins, judges and ends the shortfall of each release that has been ready.
func (p *pass) followShortfalls() {
	for id, e := range p.inv {
		o := p.seen(e)
		if !e.released() || e.Removing || !o.exists() {
			continue
		}
		// A rolling restart is short for as long as it takes, but each of its Pods only for a moment.
		next := Shortfall{Since: latest(cmp.Or(e.Shortfall.Since, p.in.Now), o.Starting), Fault: e.Shortfall.Fault || o.Unwell != ""}
		switch {
		case !e.Unproven.IsZero() || p.short(e) == "":
			next = Shortfall{}
		case !next.Fault:
			next.Fault = p.reached(next.Since.Add(Patience))
			p.reached(p.in.Now.Add(shortfallLook))
		}
		e.Shortfall = next
		p.inv[id] = e
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// short says what e lacks that may come by itself.
func (p *pass) short(e Entry) string {
	if progress := p.nodes[e.ID]; p.lapsed(e) {
		return cmp.Or(p.seen(e).Short, progress.Message)
	}
	return p.seen(e).Short
}

// lapsed reports whether e was ready as it is written, and its driver has taken that back.
func (p *pass) lapsed(e Entry) bool {
	progress := p.nodes[e.ID]
	return e.released() && e.Unproven.IsZero() && progress.WasReady && !progress.ready() && p.seen(e).Verdict != Suspended
}

// health judges what runs of n now, which may be an earlier revision's.
func (p *pass) health(n Node) (v1alpha1.Health, string) {
	e, ok := p.inv[n.ID]
	if !ok {
		return v1alpha1.HealthUnknown, ""
	}
	progress := p.nodes[n.ID]
	// Pods that are still starting are neither well nor unwell.
	// That holds for those of a superseded revision too, until this one gets to them.
	underWay := !progress.ready() && progress.Failure == "" && p.out.State.ReadyAt.IsZero()
	if underWay && (!progress.StartedAt.IsZero() || !e.Unproven.IsZero() && !p.neverCame(e)) {
		return v1alpha1.HealthUnknown, ""
	}
	health, message := p.healthOf(e)
	if o := p.seen(e); o.Unwell+o.Short != "" && !p.reached(p.in.Restarting[n.ID]) {
		health = v1alpha1.HealthUnknown
	}
	return health, message
}

// neverCame reports whether e has had its time, and has not been ready since it was written.
func (p *pass) neverCame(e Entry) bool {
	_, planned := p.planned[e.ID]
	return !e.Unproven.IsZero() && (p.nodes[e.ID].Failure != "" || !planned || p.reached(e.Unproven.Add(Patience)))
}

// healthOf also says what is wrong, or lacking for the moment.
func (p *pass) healthOf(e Entry) (v1alpha1.Health, string) {
	o, progress := p.seen(e), p.nodes[e.ID]
	switch {
	case o.Presence == Unseen:
		return v1alpha1.HealthUnknown, ""
	case !o.exists():
		return v1alpha1.HealthDegraded, ""
	case o.Unwell != "":
		return v1alpha1.HealthDegraded, o.Unwell
	case p.short(e) != "" && (e.Shortfall.Fault || p.neverCame(e)):
		return v1alpha1.HealthDegraded, p.short(e)
	case p.lapsed(e) && (progress.Failure != "" || !progress.FailingSince.IsZero()):
		return v1alpha1.HealthDegraded, progress.Message
	case o.Hidden != "":
		return v1alpha1.HealthUnknown, o.Hidden
	// What was not waited for may still be rolling out.
	case len(o.Holds) == 0 && o.Verdict != Ready, o.Short != "" && (!e.Unproven.IsZero() || e.NoWait):
		return v1alpha1.HealthUnknown, o.Short
	}
	return v1alpha1.HealthHealthy, o.Short
}
