package store

import "time"

const (
	// calm is how long an environment must stay Healthy until that is announced.
	calm = 10 * time.Second
	// relapseWithin makes a fault a relapse, after which the calm must last as long. A crashing container is restarted sooner.
	relapseWithin = 10 * time.Minute
)

// Recovery keeps a health that comes and goes from being announced each time.
type Recovery struct {
	// Since is set while an environment that was announced as Degraded is Healthy.
	Since time.Time `json:"since,omitzero"`
	// Announced is when the last recovery was. Relapsed is set if the fault came back soon after.
	Announced time.Time `json:"announced,omitzero"`
	Relapsed  bool      `json:"relapsed,omitempty"`
}

// Due is when the recovery is to be announced. It is zero while there is none.
func (r Recovery) Due() time.Time {
	switch {
	case r.Since.IsZero():
		return time.Time{}
	case r.Relapsed:
		return r.Since.Add(relapseWithin)
	}
	return r.Since.Add(calm)
}

// Degrading returns r as a new fault leaves it.
func (r Recovery) Degrading(now time.Time) Recovery {
	return Recovery{Relapsed: now.Sub(r.Announced) < relapseWithin}
}
