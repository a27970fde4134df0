// Package health decides when a change of an environment's health is announced, so that one that comes and goes is not told each time.
package health

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

const (
	// calm is how long an environment must stay Healthy until that is announced.
	calm = 10 * time.Second
	// relapseWithin makes a fault a relapse, after which the calm must last as long. A crashing container is restarted sooner.
	relapseWithin = 10 * time.Minute
)

var (
	// Announced is the health that was last announced. It outlasts the Unknown of a release,
	// and stays empty until the first Healthy: what never ran well has not degraded.
	Announced  = section.New[v1alpha1.Health]("settled")
	recovering = section.New[recovery]("recovery")
)

// recovery is the way from Degraded back to Healthy. Its JSON form is stored.
type recovery struct {
	// Since is set while an environment that was announced as Degraded is Healthy.
	Since time.Time `json:"since,omitzero"`
	// Announced is when the last recovery was. Relapsed is set if the fault came back soon after.
	Announced time.Time `json:"announced,omitzero"`
	Relapsed  bool      `json:"relapsed,omitempty"`
}

// RecoveryDue is when a recovery is to be announced. It is zero while there is none.
func RecoveryDue(status section.Map) time.Time {
	switch r := recovering.Get(status); {
	case r.Since.IsZero():
		return time.Time{}
	case r.Relapsed:
		return r.Since.Add(relapseWithin)
	default:
		return r.Since.Add(calm)
	}
}

// Observe returns the status as it is once the given health has been seen.
func Observe(status section.Map, seen v1alpha1.Health, now time.Time) section.Map {
	announced, r := Announced.Get(status), recovering.Get(status)
	switch {
	case seen == v1alpha1.HealthDegraded && announced == v1alpha1.HealthHealthy:
		announced = seen
		r = recovery{Relapsed: now.Sub(r.Announced) < relapseWithin}
	case seen != v1alpha1.HealthHealthy:
		r.Since = time.Time{}
	case announced != v1alpha1.HealthDegraded:
		announced = seen
	case r.Since.IsZero():
		r.Since = now
	case !now.Before(RecoveryDue(status)):
		announced = seen
		r = recovery{Announced: now}
	}
	Announced.Set(&status, announced)
	recovering.Set(&status, r)
	return status
}
