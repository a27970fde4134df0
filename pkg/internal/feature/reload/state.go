// Package reload decides which workloads to restart, and when, after Secrets have changed. It also has
// what a restart that a user asks for shares with those. It is pure.
//
// A round lasts from a change until all that used the old content has been restarted and has rolled
// out. Further changes join it. A restart is stored before it is made, and leaves a stamp on its
// workload, so a crash at any point neither loses nor repeats one.
package reload

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// Annotation is the stamp on a Pod template.
const Annotation = "stackbridge.dev/reloaded-at"

// grace is how long the Pods of a restart may take before they are held against an environment's health.
const grace = 5 * time.Minute

// Status is what an environment remembers of its Secrets and restarts.
var Status = section.New[State]("reload")

// State is what an environment remembers. Its JSON form is stored.
type State struct {
	// Contents stands for what each Secret held when it was last settled. It must not leave the database.
	Contents map[string]string `json:"contents,omitempty"`
	// ChangedAt is when the last change was noticed. It only grows, whatever the clock does.
	ChangedAt time.Time `json:"changedAt,omitzero"`
	// Restarting holds the end of each restarted release's grace.
	Restarting map[engine.ID]time.Time `json:"restarting,omitempty"`
	// Finished holds the restarts of users whose grace has ended early.
	Finished Requests `json:"finished,omitempty"`

	// Changes holds the round's Secrets by name, and Restarts its workloads by ID. At rest both are empty.
	Changes  map[string]Change  `json:"changes,omitempty"`
	Restarts map[string]Restart `json:"restarts,omitempty"`
	// Waiting says what the round waits for, and Problem why the cluster last refused it.
	Waiting string `json:"waiting,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Status is what users are shown. It is empty at rest.
func (s State) Status() string {
	if len(s.Changes) == 0 {
		return ""
	}
	return phrase.List(slices.Sorted(maps.Keys(s.Changes))) + " changed; " + cmp.Or(s.Problem, s.Waiting)
}

// Change is the last one of a Secret.
type Change struct {
	At time.Time `json:"at"`
	// Before tells the Pods that may hold the old content. It is nil until they have been listed.
	Before *PodSet `json:"before,omitempty"`
}

// Restart is the last one of a workload.
type Restart struct {
	Workload string   `json:"workload"`
	Secrets  []string `json:"secrets"`
	// Covers is the time of the last change that it brings.
	Covers time.Time `json:"covers"`
	// Made is set once the workload has been seen with the stamp.
	Made bool `json:"made,omitempty"`
}

// Stamp is the value of [Annotation].
func (r Restart) Stamp() string { return r.Covers.UTC().Format(time.RFC3339Nano) }

// notice returns a copy of s with the changes that the versions show. An
// unsettled Secret shows none, so an edit that is put back restarts nothing.
func (s State) notice(versions []SecretVersion, now time.Time) State {
	next := s
	next.Contents = map[string]string{}
	next.Changes = map[string]Change{}
	next.Restarts = map[string]Restart{}
	maps.Copy(next.Restarts, s.Restarts)
	next.Restarting = map[engine.ID]time.Time{}
	maps.Copy(next.Restarting, s.Restarting)
	if !now.After(s.ChangedAt) {
		now = s.ChangedAt.Add(time.Microsecond)
	}
	for _, seen := range versions {
		before := s.Contents[seen.Name]
		content := cmp.Or(seen.Content, before)
		if content != "" {
			next.Contents[seen.Name] = content
		}
		if before != "" && content != before {
			next.Changes[seen.Name] = Change{At: now}
			next.ChangedAt = now
		} else if change, ok := s.Changes[seen.Name]; ok {
			next.Changes[seen.Name] = change
		}
	}
	return next
}

// atRest returns s without its round.
// A grace lasts until its release is seen well, because health is read from a cache that may lag behind the round.
func (s State) atRest(observed engine.Observations) State {
	restarting := maps.Clone(s.Restarting)
	maps.DeleteFunc(restarting, func(id engine.ID, _ time.Time) bool { return seenWell(observed[id]) })
	return State{Contents: s.Contents, ChangedAt: s.ChangedAt, Restarting: restarting}
}

func seenWell(o engine.Observation) bool { return o.Degraded+o.Unavailable == "" }
