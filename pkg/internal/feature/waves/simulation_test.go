package waves

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// silo is a simulated environment. outcome is the letter of its observation once a release has taken its time.
type silo struct {
	outcome    rune
	takes      time.Duration
	releasedAt time.Time
}

func (s silo) at(now time.Time) Observation {
	if !s.releasedAt.IsZero() && now.Before(s.releasedAt.Add(s.takes)) {
		return observations['b']
	}
	return observations[s.outcome]
}

// fleet checks each release against what the silos really do, not against what the rollout has noted.
type fleet []silo

func (f fleet) count(now time.Time, match func(silo, Observation) bool) (n int) {
	for _, s := range f {
		if !s.releasedAt.IsZero() && match(s, s.at(now)) {
			n++
		}
	}
	return n
}

func (f fleet) release(r v1alpha1.Rollout, i int, now time.Time) error {
	again := !f[i].releasedAt.IsZero()
	f[i].releasedAt = now
	busy := f.count(now, func(_ silo, seen Observation) bool { return seen.Busy })
	failed := f.count(now, func(s silo, seen Observation) bool { return !seen.Busy && s.outcome != 'h' })
	soaked := f.count(now, func(s silo, _ Observation) bool {
		return s.outcome == 'h' && now.Sub(s.releasedAt) >= s.takes+time.Duration(r.SoakSeconds)*time.Second
	})
	exposed := f.count(now, func(silo, Observation) bool { return true }) - failed
	switch {
	case again || f[i].outcome == 's' || f[i].outcome == 'x' || r.Phase != v1alpha1.RolloutRunning:
		return fmt.Errorf("silo %d must not be released", i)
	case busy > r.Concurrency:
		return fmt.Errorf("%d are under way", busy)
	case failed > r.MaxFailures:
		return fmt.Errorf("it goes on after %d failures", failed)
	case exposed > r.Waves[r.Wave-1], r.Wave > 1 && soaked < r.Waves[r.Wave-2]:
		return fmt.Errorf("wave %d has %d, when %d have soaked", r.Wave, exposed, soaked)
	}
	return nil
}

func simulate(random *rand.Rand) (v1alpha1.RolloutPhase, error) {
	f, fates := make(fleet, 1+random.IntN(30)), []rune("hhhhhhhhhhhhhhhhfdsx")
	for i := range f {
		f[i] = silo{outcome: fates[random.IntN(len(fates))], takes: time.Duration(1+random.IntN(6)) * time.Second}
	}
	sizes, err := Sizes(fmt.Sprintf("%d,%d%%", 1+random.IntN(3), 1+random.IntN(100)), len(f))
	if err != nil {
		return "", err
	}
	r, now := newRollout(sizes, 1+random.IntN(5), random.IntN(4)), epoch
	for ; r.Phase != v1alpha1.RolloutDone && r.Phase != v1alpha1.RolloutHalted; now = now.Add(time.Second) {
		if now.Sub(epoch) > time.Hour {
			return "", fmt.Errorf("it never ends: %+v", r)
		}
		r.Phase = map[bool]v1alpha1.RolloutPhase{true: v1alpha1.RolloutPaused, false: v1alpha1.RolloutRunning}[random.IntN(8) == 0]
		d := Decide(r, f.seen(now), now)
		for _, i := range d.Release {
			if err := f.release(d.Rollout, i, now); err != nil {
				return "", err
			}
		}
		// A second replica finds nothing left to do.
		r = d.Rollout
		if !reflect.DeepEqual(Decide(r, f.seen(now), now).Rollout, r) {
			return "", fmt.Errorf("deciding again changes %+v", r)
		}
	}
	for i, s := range f {
		if r.Phase == v1alpha1.RolloutDone && (s.outcome == 'h') != (r.Targets[i].Phase == v1alpha1.TargetDone) {
			return "", fmt.Errorf("it is done, and silo %d, whose outcome is %c, is %s", i, s.outcome, r.Targets[i].Phase)
		}
	}
	healthy := !slices.ContainsFunc(f, func(s silo) bool { return s.outcome != 'h' })
	if r.Succeeded() != healthy || r.Phase == v1alpha1.RolloutDone && (len(r.Lacking) == 0) != healthy {
		return "", fmt.Errorf("the verdict is wrong: %+v", r)
	}
	return r.Phase, nil
}

func (f fleet) seen(now time.Time) map[string]Observation {
	seen := map[string]Observation{}
	for i, s := range f {
		observation := s.at(now)
		observation.Reachable.Until = now
		seen[fmt.Sprint(i)] = observation
	}
	return seen
}

func TestEveryRolloutKeepsItsPromises(t *testing.T) {
	ends := map[v1alpha1.RolloutPhase]int{}
	for seed := range uint64(500) {
		end, err := simulate(rand.New(rand.NewPCG(seed, 0)))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		ends[end]++
	}
	if ends[v1alpha1.RolloutDone] < 100 || ends[v1alpha1.RolloutHalted] < 100 {
		t.Errorf("the seeds are one-sided: %v", ends)
	}
}
