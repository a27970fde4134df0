package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// ShortfallGrace is how long a shortfall must last to be a fault. A new Kubernetes Node and its images take less.
	ShortfallGrace = 2 * time.Minute
	// shortfallLook is the pause between two looks at a shortfall, because Pods are not watched.
	shortfallLook = 3 * time.Second
)

// Shortfall is a time in which a node runs less than it should. Its JSON form is stored.
type Shortfall struct {
	Since time.Time `json:"since"`
	// Fault stays set until the shortfall ends, so Pods that fail and start again by turns do not change the health.
	Fault bool `json:"fault,omitempty"`
}

// updateShortfalls notes since when each release that has been ready lacks Pods, and whether that is a fault by now.
func (d *decider) updateShortfalls() {
	for id, e := range d.inventory {
		o := d.observation(e)
		if !e.isRelease() || e.Removing || !o.Exists() {
			continue
		}
		// A rolling restart is short for as long as it takes, but each of its Pods only for a moment.
		next := Shortfall{Since: latest(o.Starting, cmp.Or(e.Shortfall.Since, d.in.Now)), Fault: e.Shortfall.Fault || o.Degraded != ""}
		switch {
		case !e.UnverifiedSince.IsZero() || d.unavailable(e) == "":
			next = Shortfall{}
		case !next.Fault:
			next.Fault = d.reached(next.Since.Add(ShortfallGrace))
			d.requeueAt(d.in.Now.Add(shortfallLook))
		}
		e.Shortfall = next
		d.inventory[id] = e
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// unavailable says what e lacks that may come by itself.
func (d *decider) unavailable(e Entry) string {
	if progress := d.progress[e.ID]; d.noLongerReady(e) {
		return cmp.Or(d.observation(e).Unavailable, progress.Message)
	}
	return d.observation(e).Unavailable
}

// noLongerReady reports whether e was ready as it is written, and its driver has taken that back.
func (d *decider) noLongerReady(e Entry) bool {
	progress := d.progress[e.ID]
	return e.isRelease() && e.UnverifiedSince.IsZero() && progress.WasReady && !progress.ready() && d.observation(e).Status != Suspended
}

// health judges what runs of n now, which may be an earlier revision's.
func (d *decider) health(n Node) (v1alpha1.Health, string) {
	e, ok := d.inventory[n.ID]
	if !ok {
		return v1alpha1.HealthUnknown, ""
	}
	progress := d.progress[n.ID]
	// Pods that are still starting are neither healthy nor degraded.
	// That holds for those of a superseded revision too, until this one gets to them.
	underWay := !progress.ready() && progress.Failure == "" && d.out.State.ReadyAt.IsZero()
	if underWay && (!progress.StartedAt.IsZero() || !e.UnverifiedSince.IsZero() && !d.neverReady(e)) {
		return v1alpha1.HealthUnknown, ""
	}
	health, message := d.healthOf(e)
	if o := d.observation(e); o.Degraded+o.Unavailable != "" && !d.reached(d.in.Restarting[n.ID]) {
		health = v1alpha1.HealthUnknown
	}
	return health, message
}

// neverReady reports whether e has had its time, and has not been ready since it was written.
func (d *decider) neverReady(e Entry) bool {
	_, planned := d.planned[e.ID]
	return !e.UnverifiedSince.IsZero() && (d.progress[e.ID].Failure != "" || !planned || d.reached(e.UnverifiedSince.Add(ShortfallGrace)))
}

// healthOf also says what is wrong, or lacking for the moment.
func (d *decider) healthOf(e Entry) (v1alpha1.Health, string) {
	o, progress := d.observation(e), d.progress[e.ID]
	switch {
	case e.isCheck():
		return d.checkHealth(e), ""
	case o.Presence == Unseen:
		return v1alpha1.HealthUnknown, ""
	case !o.Exists():
		return v1alpha1.HealthDegraded, ""
	case o.Degraded != "":
		return v1alpha1.HealthDegraded, o.Degraded
	case d.unavailable(e) != "" && (e.Shortfall.Fault || d.neverReady(e)):
		return v1alpha1.HealthDegraded, d.unavailable(e)
	case d.noLongerReady(e) && (progress.Failure != "" || !progress.FailingSince.IsZero()):
		return v1alpha1.HealthDegraded, progress.Message
	case o.Unreadable != "":
		return v1alpha1.HealthUnknown, o.Unreadable
	// What was not waited for may still be rolling out.
	case len(o.Objects) == 0 && o.Status != Ready, o.Unavailable != "" && (!e.UnverifiedSince.IsZero() || e.NoWait):
		return v1alpha1.HealthUnknown, o.Unavailable
	}
	return v1alpha1.HealthHealthy, o.Unavailable
}
