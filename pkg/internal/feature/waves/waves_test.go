package waves

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestSizes(t *testing.T) {
	for _, test := range []struct {
		text    string
		targets int
		want    string
	}{
		{"1,10%,100%", 20, "[1 2 20]"},
		{"1,10%,100%", 21, "[1 3 21]"},
		{"1,10%,100%", 5, "[1 5]"},
		{"1,10%,100%", 1, "[1]"},
		{"2, 5", 9, "[2 5 9]"},
		{"50%,3,400", 10, "[5 10]"},
		{"5,5", 9, `"5" is no larger`},
		{"100%,1", 9, `"1" is no larger`},
		{"0", 9, "neither a count nor"},
		{"101%", 9, "neither a count nor"},
		{"1,,2", 9, "neither a count nor"},
	} {
		sizes, err := Sizes(test.text, test.targets)
		if got := fmt.Sprint(sizes, err); !strings.Contains(got, test.want) {
			t.Errorf("%s of %d gives %s, want %s", test.text, test.targets, got, test.want)
		}
	}
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

var observations = map[rune]Observation{
	'h': {Exists: true, Health: v1alpha1.HealthHealthy},
	'd': {Exists: true, Health: v1alpha1.HealthDegraded},
	'u': {Exists: true, Health: v1alpha1.HealthUnknown},
	'b': {Exists: true, Busy: true},
	'f': {Exists: true, Lost: "failed"},
	'r': {Exists: true, Lost: "rolled back", Busy: true},
	's': {Exists: true, Suspended: true},
	'x': {},
	// Its cluster is cut off, which nobody has noticed yet; and it is seen anew, as after a restart.
	'c': {Exists: true, Health: v1alpha1.HealthHealthy},
	'n': {Exists: true, Health: v1alpha1.HealthHealthy},
}

var letters = map[v1alpha1.TargetPhase]string{
	v1alpha1.TargetPending: ".", v1alpha1.TargetReleasing: "R", v1alpha1.TargetSoaking: "S",
	v1alpha1.TargetDone: "D", v1alpha1.TargetFailed: "F", v1alpha1.TargetSkipped: "-",
}

func newRollout(sizes []int, concurrency, budget int) v1alpha1.Rollout {
	r := v1alpha1.Rollout{
		Waves: sizes, Concurrency: concurrency, MaxFailures: budget, SoakSeconds: 2, Phase: v1alpha1.RolloutRunning, Wave: 1,
	}
	for i := range sizes[len(sizes)-1] {
		r.Targets = append(r.Targets, v1alpha1.RolloutTarget{Environment: fmt.Sprint(i), Phase: v1alpha1.TargetPending})
	}
	return r
}

// Each step is a second: an observation for each target or a command, and then each target's phase. The soak is two seconds, and the cap 2.
func TestDecide(t *testing.T) {
	for name, test := range map[string]struct {
		waves  []int
		budget int
		steps  string
		want   v1alpha1.RolloutPhase
	}{
		"waves follow each other, under the cap": {
			[]int{1, 4}, 0, "hhhh:R... bhhh:R... hhhh:S... hhhh:S... hhhh:DRR. hbbh:DRR. hhbh:DSRR hhhh:DSSS hhhh:DSSS hhhh:DDDD",
			v1alpha1.RolloutDone,
		},
		"a failure halts":                         {[]int{1, 2}, 0, "hh:R. fh:F. hh:F.", v1alpha1.RolloutHalted},
		"so does Degraded in the soak":            {[]int{1, 2}, 0, "hh:R. hh:S. dh:F.", v1alpha1.RolloutHalted},
		"a target is watched until its wave ends": {[]int{2}, 0, "hh:RR hb:SR hb:SR hb:SR db:FR dh:FS", v1alpha1.RolloutHalted},
		"unknown health starts the soak anew":     {[]int{1}, 0, "h:R h:S u:S u:S h:S h:S h:D", v1alpha1.RolloutDone},
		"so does a break that nobody noticed":     {[]int{1}, 0, "h:R h:S c:S c:S c:S n:S h:S h:D", v1alpha1.RolloutDone},
		"one that has lost it since ends Failed":  {[]int{1, 2}, 0, "hh:R. hh:S. hh:S. hh:DR fh:DS fh:DS fh:FD", v1alpha1.RolloutDone},
		"so does a newer revision":                {[]int{1}, 0, "h:R h:S b:R h:S h:S h:D", v1alpha1.RolloutDone},
		"a failed canary is replaced":             {[]int{1, 4}, 1, "hhhh:R... fhhh:FR.. ffhh:FF..", v1alpha1.RolloutHalted},
		"failures within the budget":              {[]int{2}, 1, "hh:RR fh:FS fh:FS fh:FD", v1alpha1.RolloutDone},
		"a rollback keeps its slot":               {[]int{3}, 1, "hhh:RR. rbh:FR. fbh:FRR", v1alpha1.RolloutRunning},
		"the skipped give up their place":         {[]int{1, 4}, 0, "sxhh:--R. sxxh:---R", v1alpha1.RolloutRunning},
		"a suspension counts only at its turn":    {[]int{1, 2}, 0, "hs:R. hs:S. hs:S. hh:DR", v1alpha1.RolloutRunning},
		"reaching nobody is not done":             {[]int{2}, 5, "sh:-R sf:-F", v1alpha1.RolloutHalted},
		"a pause judges, and releases nothing":    {[]int{1, 2}, 0, "hh:R. pause hh:S. hh:S. hh:S. resume hh:DR", v1alpha1.RolloutRunning},
		"a repaired target soaks after resume":    {[]int{1, 2}, 0, "hh:R. fh:F. resume hh:S. hh:S. hh:DR", v1alpha1.RolloutRunning},
		"an abort sees its releases through":      {[]int{3}, 0, "hhh:RR. abort hbh:DR. hfh:DF.", v1alpha1.RolloutAborted},
		"an undo tries all, and admits a failure": {[]int{3}, 3, "undo hhh:RR. ffh:FFR ffh:FFS ffh:FFS ffh:FFD", v1alpha1.RolloutHalted},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRollout(test.waves, 2, test.budget)
			for i, step := range strings.Fields(test.steps) {
				switch step {
				case "pause":
					r.Phase = v1alpha1.RolloutPaused
				case "abort":
					r.Phase = v1alpha1.RolloutAborted
				case "undo":
					r.Undoes = 1
				case "resume":
					r = Resume(r)
				default:
					r = play(t, r, step, epoch.Add(time.Duration(i)*time.Second))
				}
			}
			if r.Phase != test.want {
				t.Errorf("ends %s, want %s", r.Phase, test.want)
			}
		})
	}
}

func play(t *testing.T, r v1alpha1.Rollout, step string, now time.Time) v1alpha1.Rollout {
	t.Helper()
	given, want, _ := strings.Cut(step, ":")
	seen := map[string]Observation{}
	for i, letter := range given {
		observation := observations[letter]
		observation.Reachable.Until = now
		switch letter {
		case 'c':
			observation.Reachable.Until = epoch
		case 'n':
			observation.Reachable.Since = now
		}
		seen[fmt.Sprint(i)] = observation
	}
	d := Decide(r, seen, now)
	for _, i := range d.Release {
		d.Rollout.Targets[i].Revision = 2
	}
	var got strings.Builder
	for _, target := range d.Rollout.Targets {
		got.WriteString(letters[target.Phase])
	}
	if got.String() != want {
		t.Fatalf("step %s gives %s", step, &got)
	}
	return d.Rollout
}
