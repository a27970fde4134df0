package why

import (
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// tracer follows one suspect to its cause.
type tracer struct {
	facts
	suspect
	now time.Time
}

func explain(s Subject, f facts, now time.Time) []v1alpha1.Diagnosis {
	var findings []v1alpha1.Diagnosis
	add := func(l finding, components []string, faulty bool) {
		switch {
		case l.reason != "":
		case faulty:
			l.reason = v1alpha1.ReasonUnknown
			l.summary = "the evidence fits no known cause"
		default:
			l.reason = v1alpha1.ReasonPending
			l.summary = "under way, with no sign of a fault"
			l.next = ""
		}
		findings = append(findings, v1alpha1.Diagnosis{
			Reason: l.reason, Components: components, Summary: l.summary, Evidence: l.evidence, Next: l.next,
			Unread: f.unread, Revision: s.Revision, ObservedAt: now,
		})
	}
	suspects := s.suspects()
	for _, one := range suspects {
		l := tracer{f, one, now}.node(s)
		if one.left && len(l.evidence) == 1 {
			continue
		}
		faulty := one.Failure != "" || one.degraded || one.left || !one.FailingSince.IsZero()
		// Beside a failure, what may only be starting is noise.
		starting := !faulty && (l.reason == "" || l.reason == v1alpha1.ReasonFailingProbe)
		if !starting || suspects[0].Failure == "" {
			add(l, s.components(one.Node), faulty)
		}
	}
	if len(findings) > 0 {
		return findings
	}
	// No node is to blame for a removal that hangs, or for a wait in line.
	for _, c := range s.Report.Components {
		if len(findings) < mostSuspects && (c.Phase == v1alpha1.PhaseDeleting || c.Phase == v1alpha1.PhaseWaiting && s.Report.Queued) {
			late := s.State.Phase == v1alpha1.PhaseTimedOut
			var l finding
			// That an object is going is no fault here. Only a cloud says why it keeps something.
			p := s.Report.Problems[c.Name]
			if (p.Reason == v1alpha1.ReasonCloudResource || p.Reason == v1alpha1.ReasonCloudAccess) && (late || !p.IfLate) {
				l = known(p)
			}
			add(l.from("Component/"+c.Name, c.Message), []string{c.Name}, late)
		}
	}
	return findings
}

// node finds the cause of a suspect's fault.
func (q tracer) node(s Subject) finding {
	l := known(q.Problem)
	if q.Problem.IfLate && q.Failure == "" {
		l = finding{}
	}
	switch q.Kind {
	case nodekind.CloudFormation, nodekind.Config:
		// Their drivers have read all that there is.
	case nodekind.Requirement:
		l = q.requirement()
	case nodekind.Secret:
		l = best(l, recognize(q.Message, serverRefusals, refusals))
	default:
		if q.settled() {
			return q.degradation(s)
		}
		l = best(l, q.object(s))
	}
	return l.from(string(q.ID), q.Message)
}

// degradation looks at what runs of a node that the revision does not wait for.
func (q tracer) degradation(s Subject) finding {
	l, named := q.workloads(q.releases[q.ID]), known(s.Report.Problems[q.Component])
	switch {
	case q.left:
		return l.from(string(q.ID), "was left running by a rollback")
	case l.reason != "" || named.reason == "" && len(l.evidence) > 0:
		return l.from(string(q.ID), q.Message)
	}
	return named.from(string(q.ID), s.component(q.Component).Message)
}

// object starts at the Flux object, and goes on to its workloads only if they are what it waits for.
func (q tracer) object(s Subject) finding {
	l := best(q.flux(), q.outage(s))
	erred := q.Failure == v1alpha1.PhaseFailed || !q.FailingSince.IsZero()
	waits := (!erred || q.Problem.InPods || waited.MatchString(q.Message)) && !unapplied.MatchString(q.Message)
	if r := q.releases[q.ID]; l.reason == "" && r != nil && r.attempted && q.Pending == "" && waits {
		l = q.workloads(r)
	}
	if l.reason == "" && hookFailed.MatchString(q.Message) {
		// Its Job may have been deleted for failing.
		l.reason = v1alpha1.ReasonFailedHook
		l.summary = "a hook of the chart has failed"
		l.next = "read the hook's log; Helm keeps its Job unless hook-delete-policy has hook-failed"
	}
	return l
}

// flux reads what Flux or the API server has said of the node itself.
func (q tracer) flux() finding {
	if q.Stage == engine.StageSource && q.Pending == "" {
		return best(q.pull(), recognize(q.Message, absences, fetchErrors))
	}
	if q.Pending != "" {
		return recognize(q.Message, serverRefusals, refusals)
	}
	return recognize(q.Message, templateErrors, refusals, absences, buildErrors)
}

func (q tracer) outage(s Subject) finding {
	// Whoever gave that verdict was running.
	if q.Failure == v1alpha1.PhaseFailed {
		return finding{}
	}
	for _, name := range s.controllers(q.suspect) {
		if outage, ok := q.outages[name]; ok {
			summary := fmt.Sprintf("Flux's %s is not running", name)
			return finding{reason: v1alpha1.ReasonControllerDown, summary: summary, next: outage.Remedy}.
				from("Deployment/"+name, outage.Message)
		}
	}
	return finding{}
}
