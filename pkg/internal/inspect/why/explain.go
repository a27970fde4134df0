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

func explain(s Subject, gathered facts, now time.Time) []v1alpha1.Diagnosis {
	var findings []v1alpha1.Diagnosis
	add := func(f finding, components []string, faulty bool) {
		switch {
		case f.reason != "":
		case faulty:
			f.reason = v1alpha1.ReasonUnknown
			f.summary = "the evidence fits no known cause"
		default:
			f.reason = v1alpha1.ReasonPending
			f.summary = "under way, with no sign of a fault"
			f.next = ""
		}
		findings = append(findings, v1alpha1.Diagnosis{
			Reason: f.reason, Components: components, Summary: f.summary, Evidence: f.evidence, Next: f.next,
			Unread: gathered.unread, Revision: s.Revision, ObservedAt: now,
		})
	}
	suspects := s.suspects()
	for _, one := range suspects {
		f := tracer{gathered, one, now}.node(s)
		if one.left && len(f.evidence) == 1 {
			continue
		}
		faulty := one.Failure != "" || one.degraded || one.left || !one.FailingSince.IsZero()
		// Beside a failure, what may only be starting is noise.
		starting := !faulty && (f.reason == "" || f.reason == v1alpha1.ReasonFailingProbe)
		if !starting || suspects[0].Failure == "" {
			add(f, s.components(one.Node), faulty)
		}
	}
	if len(findings) > 0 {
		return findings
	}
	// No node is to blame for a removal that hangs, or for a wait in line.
	for _, c := range s.Report.Components {
		if len(findings) < mostSuspects && (c.Phase == v1alpha1.PhaseDeleting || c.Phase == v1alpha1.PhaseWaiting && s.Report.Queued) {
			late := s.State.Phase == v1alpha1.PhaseTimedOut
			var f finding
			// That an object is going is no fault here. Only a cloud says why it keeps something.
			p := s.Report.Problems[c.Name]
			if (p.Reason == v1alpha1.ReasonCloudResource || p.Reason == v1alpha1.ReasonCloudAccess) && (late || !p.IfLate) {
				f = known(p)
			}
			add(f.from("Component/"+c.Name, c.Message), []string{c.Name}, late)
		}
	}
	return findings
}

// node finds the cause of a suspect's fault.
func (t tracer) node(s Subject) finding {
	f := known(t.Problem)
	if t.Problem.IfLate && t.Failure == "" {
		f = finding{}
	}
	switch t.Kind {
	case nodekind.CloudFormation, nodekind.Config:
		// Their drivers have read all that there is.
	case nodekind.Requirement:
		f = t.requirement()
	case nodekind.Secret:
		f = best(f, recognize(t.Message, serverRefusals, refusals))
	default:
		if t.settled() {
			return t.degradation(s)
		}
		f = best(f, t.object(s))
	}
	return f.from(string(t.ID), t.Message)
}

// degradation looks at what runs of a node that the revision does not wait for.
func (t tracer) degradation(s Subject) finding {
	f, named := t.workloads(t.releases[t.ID]), known(s.Report.Problems[t.Component])
	switch {
	case t.left:
		return f.from(string(t.ID), "was left running by a rollback")
	case f.reason != "" || named.reason == "" && len(f.evidence) > 0:
		return f.from(string(t.ID), t.Message)
	}
	return named.from(string(t.ID), s.component(t.Component).Message)
}

// object starts at the Flux object, and goes on to its workloads only if they are what it waits for.
func (t tracer) object(s Subject) finding {
	f := best(t.flux(), t.outage(s))
	erred := t.Failure == v1alpha1.PhaseFailed || !t.FailingSince.IsZero()
	waits := (!erred || t.Problem.InPods || waited.MatchString(t.Message)) && !unapplied.MatchString(t.Message)
	if r := t.releases[t.ID]; f.reason == "" && r != nil && r.attempted && t.Pending == "" && waits {
		f = t.workloads(r)
	}
	if f.reason == "" && hookFailed.MatchString(t.Message) {
		// Its Job may have been deleted for failing.
		f.reason = v1alpha1.ReasonFailedHook
		f.summary = "a hook of the chart has failed"
		f.next = "read the hook's log; Helm keeps its Job unless hook-delete-policy has hook-failed"
	}
	return f
}

// flux reads what Flux or the API server has said of the node itself.
func (t tracer) flux() finding {
	if t.Stage == engine.StageSource && t.Pending == "" {
		return best(t.pull(), recognize(t.Message, absences, fetchErrors))
	}
	if t.Pending != "" {
		return recognize(t.Message, serverRefusals, refusals)
	}
	return recognize(t.Message, templateErrors, refusals, absences, buildErrors)
}

func (t tracer) outage(s Subject) finding {
	// Whoever gave that verdict was running.
	if t.Failure == v1alpha1.PhaseFailed {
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
