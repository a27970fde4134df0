// Package rootcause keeps the causes that why finds current in an environment's status, and says which have lasted. It is pure.
package rootcause

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

const (
	// Pause is the least time between two searches, and from a release to the first. Most sound releases need none.
	Pause = 3 * time.Second
	// longestPause is the time between two searches where nothing has changed for long.
	longestPause = time.Minute
)

// Status has the causes of an environment's present faults. It is empty while there is no sign of one.
var Status = section.New[State]("rootCauses")

// State is what the last search has found. Its JSON form is stored.
type State struct {
	Revision int     `json:"revision"`
	Causes   []Cause `json:"causes,omitempty"`
	// Changed is when a search last found something else than the one before.
	Changed time.Time `json:"changed"`
}

// Cause is that of one node.
type Cause struct {
	v1alpha1.RootCause
	Node engine.ID `json:"node"`
	// Pod is set if the cause is that of one. Each Pod of a rolling update has a time of its own to start in.
	Pod string `json:"pod,omitempty"`
	// Earlier has how long others have lasted since the node last had none, by their key. A crash and a probe can take turns.
	Earlier map[string]time.Duration `json:"earlier,omitempty"`
	// Lasting is set if a search has found it after failAfter.
	Lasting bool `json:"lasting,omitempty"`
}

func (c Cause) key() string { return string(c.Reason) + "/" + c.Pod }

// Search is one look for causes.
type Search struct {
	Revision int
	// FailAfter is zero if no cause fails the revision.
	FailAfter time.Duration
	Now       time.Time
	// Found has no times yet. Unseen are the nodes for which it ran out of time.
	Found  []Cause
	Unseen []engine.ID
}

// blameless matches the reasons that say nothing against a revision, however long they last.
func blameless(r v1alpha1.Reason) bool {
	return slices.Contains([]v1alpha1.Reason{
		v1alpha1.ReasonSuspended, v1alpha1.ReasonControllerDown, v1alpha1.ReasonControllerBusy,
		v1alpha1.ReasonRequirement, v1alpha1.ReasonCloudAccess, v1alpha1.ReasonInconclusiveCheck,
	}, r)
}

// After returns s with what a search has found.
func (s State) After(search Search) State {
	if s.Revision != search.Revision {
		s = State{Revision: search.Revision, Changed: search.Now}
	}
	next := State{Revision: s.Revision, Changed: s.Changed}
	for _, c := range search.Found {
		c.Since = search.Now
		if i := slices.IndexFunc(s.Causes, func(before Cause) bool { return before.Node == c.Node }); i >= 0 {
			c = c.following(s.Causes[i], search)
		}
		c.Lasting = search.FailAfter > 0 && !blameless(c.Reason) && search.Now.Sub(c.Since) >= search.FailAfter
		next.Causes = append(next.Causes, c)
	}
	for _, c := range s.Causes {
		if slices.Contains(search.Unseen, c.Node) {
			next.Causes = append(next.Causes, c)
		}
	}
	if !reflect.DeepEqual(next.Causes, s.Causes) {
		next.Changed = search.Now
	}
	return next
}

// following gives c the time that it has lasted, where its node had a cause at the search before too.
func (c Cause) following(before Cause, search Search) Cause {
	switch {
	case c.key() == before.key():
		c.Since = before.Since
		c.Earlier = before.Earlier
	// Without failAfter, or after the verdict, the list would only grow.
	case search.FailAfter > 0:
		c.Earlier = map[string]time.Duration{}
		maps.Copy(c.Earlier, before.Earlier)
		c.Earlier[before.key()] = search.Now.Sub(before.Since)
		c.Since = search.Now.Add(-c.Earlier[c.key()])
	}
	return c
}

// Next is when to search again if nothing in the cluster asks for it sooner. Pods are not watched, so
// that is soon while Flux works on a release, and otherwise later the longer the findings have stood.
func (s State) Next(now time.Time, work Work) time.Time {
	switch {
	case work == Active:
		return now.Add(Pause)
	case work == Queued && len(s.Causes) > 0:
		return now.Add(longestPause)
	}
	return now.Add(min(max(now.Sub(s.Changed)/10, Pause), longestPause))
}

// Work says what Flux is doing for the nodes in doubt.
type Work int

const (
	// Idle is after the verdict.
	Idle Work = iota
	// Queued has yet to begin on any of them, and a watch will tell when it does. There can be thousands of such environments.
	Queued
	// Active has begun on one.
	Active
)

// Of lists the causes that were found in a revision.
func (s State) Of(revision int) (causes []v1alpha1.RootCause) {
	if s.Revision != revision {
		return nil
	}
	for _, c := range s.Causes {
		causes = append(causes, c.RootCause)
	}
	return causes
}

// ByNode is Of for the engine.
func (s State) ByNode(revision int) map[engine.ID]engine.RootCause {
	if s.Revision != revision {
		return nil
	}
	causes := map[engine.ID]engine.RootCause{}
	for _, c := range s.Causes {
		causes[c.Node] = engine.RootCause{Summary: c.Summary, Lasting: c.Lasting}
	}
	return causes
}

// Only returns s without the causes of the nodes that are no longer in doubt.
func (s State) Only(nodes []engine.ID) State {
	if len(nodes) == 0 {
		return State{}
	}
	s.Causes = slices.DeleteFunc(slices.Clone(s.Causes), func(c Cause) bool { return !slices.Contains(nodes, c.Node) })
	return s
}
