package why

import (
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// tracer follows one suspect to its cause.
type tracer struct {
	facts
	suspect
	now time.Time
}

func explain(s Subject, gathered facts, now time.Time) (findings []Finding) {
	add := func(f finding, one suspect, components []string) {
		switch {
		case f.reason != "" && (f.certainty != ifLate || one.overdue()):
		case one.faulty:
			f.reason = v1alpha1.ReasonUnknown
			f.summary = "the evidence fits no known cause"
		default:
			f = finding{reason: v1alpha1.ReasonPending, summary: "under way, with no sign of a fault", evidence: f.evidence}
		}
		f = f.fill(
			engine.RetryCommand, phrase.Command(s.Tenant, "retry", s.Name),
			"$logs", phrase.Command(s.Tenant, "logs", s.Name, one.Component),
			"$namespace", s.Namespace,
		)
		findings = append(findings, Finding{Node: one.ID, Pod: f.pod, Diagnosis: v1alpha1.Diagnosis{
			Reason: f.reason, Components: components, Summary: f.summary, Evidence: f.evidence, Next: f.next, Container: f.container,
			Unread: gathered.Unread, Revision: s.Revision, ObservedAt: now,
		}})
	}
	suspects := s.suspects()
	for _, one := range suspects {
		f := tracer{gathered, one, now}.node(s)
		if r := gathered.Releases[one.ID]; r != nil {
			f = f.fill("$namespace", r.TargetNamespace())
		}
		if one.worthShowing(f, suspects[0], now) {
			add(f, one, s.components(one.Node))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	// No node is to blame for a wait in line.
	for _, c := range s.Report.Components {
		if len(findings) < mostSuspects && c.Phase == v1alpha1.PhaseWaiting && s.Report.Queued {
			add(finding{}.from("Component/"+c.Name, c.Message), suspect{faulty: s.Late}, []string{c.Name})
		}
	}
	return findings
}

// overdue reports whether work that is still under way is a fault by now.
func (s suspect) overdue() bool { return s.Failure != "" || s.settled() && s.faulty }

// usualStart is how long a sound Pod is given the benefit of the doubt.
const usualStart = time.Minute

// worthShowing takes the finding for s, and the first of all suspects.
func (s suspect) worthShowing(f finding, first suspect, now time.Time) bool {
	certain := f.reason != "" && f.certainty == sure
	switch s.suspicion {
	case left:
		return len(f.evidence) > 1
	case short, scheduled:
		return certain
	default:
		// Beside a failure, what may only be starting is noise.
		lasting := f.reason != "" && f.certainty == mayPass && now.Sub(s.StartedAt) > usualStart
		return certain || lasting || s.faulty || first.suspicion != failed
	}
}

// node finds the cause of a suspect's fault.
func (t tracer) node(s Subject) finding {
	if t.suspicion == removing {
		return t.removal(s)
	}
	f := known(t.Problem)
	switch t.Kind {
	case nodekind.CloudFormation, nodekind.Config:
		// Their drivers have read all that there is.
	case nodekind.Requirement:
		f = t.requirement()
	case nodekind.Check:
		f = t.check()
	case nodekind.Secret:
		f = best(f, recognize(t.Message, writeRules))
	default:
		if t.settled() {
			return t.degradation(s)
		}
		f = t.object(s)
	}
	return f.from(string(t.ID), t.Message)
}

// degradation looks at what runs of a node that the revision does not wait for.
func (t tracer) degradation(s Subject) finding {
	f, named := t.contents(), known(s.Report.Problems[t.Component])
	switch {
	case t.suspicion == left:
		return f.from(string(t.ID), "was left running by a rollback")
	case f.rank() <= named.rank() || f.reason != "" && deeper(named.reason):
		return f.from(string(t.ID), t.Message)
	}
	return named.from(string(t.ID), s.component(t.Component).Message)
}

// deeper matches the reasons of the engine's for which the contents can tell more.
func deeper(reason v1alpha1.Reason) bool {
	return reason == v1alpha1.ReasonNotReady || reason == v1alpha1.ReasonFailedJob
}

// object starts at the Flux object, and goes on to its contents only if they are what it waits for.
func (t tracer) object(s Subject) finding {
	named := known(t.Problem)
	if named.reason != "" && !deeper(named.reason) {
		return best(recognize(t.Message, remainders), named)
	}
	r := t.Releases[t.ID]
	// The engine keeps an error while Flux tries again. An attempt that has got further has left it behind.
	if r != nil && r.Waiting() && !t.Erred() && !t.FailingSince.IsZero() && !waited.MatchString(t.Message) {
		t.Message = ""
		t.FailingSince = time.Time{}
	}
	if f := best(t.flux(), t.outage(s), t.queued(s)); f.reason != "" {
		return f
	}
	erred := t.Erred() || !t.FailingSince.IsZero()
	waits := (!erred || t.Problem.InPods || named.reason != "" || waited.MatchString(t.Message)) && !unapplied.MatchString(t.Message)
	var f finding
	if r != nil && r.Attempted() && t.Pending == "" && waits {
		f = best(t.unmet[t.ID], t.contents())
	}
	if f.reason != "" && (f.certainty != ifLate || !t.Erred()) {
		return f
	}
	// The objects may be gone by now, or of a kind that cannot be read.
	told := best(named, recognize(t.Message, waitErrors))
	told.evidence = f.evidence
	return best(told, f)
}

// flux reads what Flux or the API server has said of the node itself.
func (t tracer) flux() finding {
	switch {
	case t.Pending != "":
		return recognize(t.Message, writeRules)
	case t.Stage == engine.StageSource:
		return best(t.pull(), recognize(t.Message, sourceRules))
	}
	return recognize(t.Message, releaseRules)
}

func (t tracer) outage(s Subject) finding {
	// Whoever gave that verdict was running.
	if t.Erred() {
		return finding{}
	}
	for _, name := range s.controllers(t.suspect) {
		if outage, ok := t.outages[name]; ok {
			summary := fmt.Sprintf("Flux's %s is not running", name)
			return finding{reason: v1alpha1.ReasonControllerDown, summary: summary, next: outage.Remedy}.
				from("Deployment/"+name, outage.Message)
		}
	}
	return finding{}
}

// longQueue is how long a release must wait for a worker of Flux's to be worth naming.
const longQueue = 8 * time.Second

// queued names a release that a running controller has left alone. One that waits behind its own last attempt says so itself.
func (t tracer) queued(s Subject) finding {
	r := t.Releases[t.ID]
	if r == nil || r.Attempted() || r.PickedUp() || t.Pending != "" || t.Wait != (engine.Wait{}) || t.Erred() ||
		t.StartedAt.IsZero() || t.now.Sub(t.StartedAt) < longQueue {
		return finding{}
	}
	return finding{
		reason: v1alpha1.ReasonControllerBusy, certainty: mayPass,
		summary: "Flux's " + s.controllers(t.suspect)[0] + " has not begun on it",
		next:    "its workers may all be waiting for other releases: mend those, or have an administrator raise its --concurrent",
	}
}
