package customresource

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// state is the one condition that is true.
type state string

const (
	ready       state = v1alpha1.ConditionReady
	reconciling state = v1alpha1.ConditionReconciling
	stalled     state = v1alpha1.ConditionStalled
)

// The reasons of conditions and Events, beside the phases of a revision.
const (
	reasonPending       = "Pending"
	reasonMissing       = "DependencyMissing"
	reasonFull          = "TooManyEnvironments"
	reasonInvalid       = "Invalid"
	reasonManaged       = "ManagedByAPI"
	reasonNeedsAdoption = "NeedsAdoption"
	reasonUnreachable   = "Unreachable"
	reasonInUse         = "InUse"
	reasonProtected     = "Protected"
	reasonExpired       = "Expired"
	reasonVolumes       = "VolumesKept"
)

// condition is the one of a resource's conditions that is true.
type condition struct {
	state           state
	reason, message string
}

func newCondition[R ~string](s state, reason R, format string, args ...any) condition {
	const most = 2000
	message := fmt.Sprintf(format, args...)
	if len(message) > most {
		message = strings.ToValidUTF8(message[:most], "") + "..."
	}
	return condition{s, string(reason), message}
}

// conditionOf gives a member's condition, from what the reconcile has found.
func (f *family) conditionOf(r *resource) condition {
	v := f.ownCondition(r)
	if v.state != stalled || r.faults != nil || r.foreign() || r.deleted() || r.expired() {
		return v
	}
	// A change to the Stack may cure its follower, and the reverse. Flux gives up on the first Stalled that it sees.
	for _, other := range f.members {
		cures := r.follows() && other.Ref == f.head || r.Ref == f.head && !r.changed() && other.follows()
		if cures && f.ownCondition(other).reason == reasonPending {
			return newCondition(reconciling, reasonPending, "waiting for the change to %s", other.Ref)
		}
	}
	return v
}

func (f *family) ownCondition(r *resource) condition {
	switch {
	case r.faults != nil && !r.tearingDown():
		return newCondition(stalled, reasonInvalid, "%v", invalid(revision.AsProblems(r.faults), r.Ref))
	case r.foreign():
		return newCondition(stalled, reasonManaged, "%s is managed through the API; to take it over, give the annotation %s a new value",
			r.Ref, v1alpha1.AnnotationTakeOver)
	case r.expired() && r.stored.Expiry.Document == nil:
		return newCondition(stalled, reasonExpired, "%s", r.reportedExpiry())
	case r.expired():
		return newCondition(stalled, reasonExpired,
			"environment %s expired at %s, and is torn down; change its spec to bring it back, or delete this resource",
			r.Name, r.stored.Expiry.At.UTC().Format(time.RFC3339))
	case r.changed() && !r.tearingDown():
		return f.changeCondition(r)
	case f.awaited(r) != nil:
		return newCondition(reconciling, reasonPending, "the teardown waits until %s is stored as it stands", f.awaited(r).Ref)
	case r.obstacle != nil && r.environment != nil && r.environment.Protected:
		return newCondition(stalled, reasonProtected, "environment %s is protected, so it keeps running; set spec.protected to false on "+
			"this resource to tear it down, or keep it without the resource with: stackbridge apply --take-over", r.Name)
	case r.obstacle != nil && inForce(r.stored.Environment.Gate):
		return gatedDeletion(r.stored.Environment.EnvironmentStatus)
	case errors.Is(r.obstacle, service.ErrVolumes):
		refusal, _ := errors.AsType[revision.Refusal](r.obstacle)
		return newCondition(stalled, reasonVolumes, "%s", refusal.In(wording(r.Ref)))
	case errors.Is(r.obstacle, service.ErrVolumesUnseen):
		return newCondition(reconciling, reasonUnreachable,
			"the teardown waits until the cluster says which volume claims the environment has")
	case r.obstacle != nil:
		return newCondition(reconciling, reasonInUse, "%v", r.obstacle)
	case r.Kind == v1alpha1.KindEnvironment:
		return environmentCondition(r.stored.Environment.EnvironmentStatus)
	case r.Kind == v1alpha1.KindStack:
		return stackCondition(r)
	}
	return clusterCondition(r)
}

func inForce(g *v1alpha1.GateStatus) bool { return g != nil && (g.Approvals > 0 || g.Windows != nil) }

// gatedDeletion is the condition of a deleted resource whose environment has a gate in force.
func gatedDeletion(s v1alpha1.EnvironmentStatus) condition {
	if w := s.Gate.Waiting; w != nil && len(w.Loosens) > 0 && s.Phase.AtGate() {
		return newCondition(reconciling, s.Phase, "the teardown waits until the gate is gone; revision %d, which loosens it, %s",
			w.Revision, s.Message)
	}
	return newCondition(stalled, reasonProtected, "environment %s has a gate, so it keeps running; to tear it down, remove spec.approval "+
		"and spec.windows from this resource, which must itself pass the gate, or keep it without the resource with: "+
		"stackbridge apply --take-over", s.Name)
}

// changeCondition is that of a resource that is not stored, although it has no fault of its own.
func (f *family) changeCondition(r *resource) condition {
	switch last, missing := r.condition(), f.missing(r); {
	case missing != "" && (f.quiet >= settle || last.reason == reasonMissing):
		return newCondition(reconciling, reasonMissing, "waiting for %s", missing)
	case errors.Is(r.refusal, service.ErrFull):
		// Each rescan tries again.
		return newCondition(reconciling, reasonFull, "%v", r.refusal)
	case r.refusal != nil && f.quiet >= grace:
		return newCondition(stalled, reasonInvalid, "%v", r.refusal)
	case last.reason == reasonInvalid, last.reason == reasonFull && r.refusal == nil:
		// Neither a restart nor a neighbour's change makes it any better.
		return last
	case r.refusal != nil:
		return newCondition(reconciling, reasonPending, "waiting for a change that fits this one: %v", r.refusal)
	}
	return newCondition(reconciling, reasonPending, "waiting for changes that belong with this one")
}

// missing names what an Environment needs, and may yet get.
func (f *family) missing(r *resource) string {
	e := r.environment
	switch version := f.stored[f.head].Version; {
	case e == nil:
	case r.stored.Document != nil && (e.Stack != r.stored.Environment.Stack || e.Cluster != r.stored.Environment.Cluster):
		// Neither can change, so waiting would not help.
	case version == 0:
		return f.head.String()
	case version < e.StackVersion:
		return fmt.Sprintf("version %d of %s, whose newest is %d", e.StackVersion, f.head, version)
	case f.stored[clusterRef(e.Cluster)].Document == nil:
		return clusterRef(e.Cluster).String()
	case len(f.absent(r)) > 0 && !r.cyclic:
		return f.absent(r)[0].String()
	}
	return ""
}

func environmentCondition(s v1alpha1.EnvironmentStatus) condition {
	rev, detail := fmt.Sprint("revision ", s.RequestedRevision), cmp.Or(s.Warning, s.RootCause(), s.Message)
	switch {
	case s.NeedsAdoption:
		return newCondition(stalled, reasonNeedsAdoption, "%s", s.Warning)
	case s.Phase == v1alpha1.PhaseDeleting:
		return newCondition(reconciling, s.Phase, "%s", phrase.Clause("tearing down", detail))
	case s.Phase == v1alpha1.PhaseSuspended:
		return newCondition(reconciling, s.Phase, "%s", s.Message)
	case s.Phase.AtGate():
		return newCondition(reconciling, s.Phase, "%s %s", rev, s.Message)
	case s.Phase == v1alpha1.PhaseRejected:
		return newCondition(stalled, s.Phase, "%s was %s", rev, s.Message)
	case s.Phase == v1alpha1.PhaseRolledBack:
		return newCondition(stalled, s.Phase, "%s was %s", rev, s.Message)
	case !s.ReadyAt.IsZero() && len(s.SetAside) > 0:
		return newCondition(ready, v1alpha1.PhaseReady, "%s is ready, without what is set aside: %s",
			rev, strings.Join(texts(s.SetAside), ", "))
	case s.Phase == v1alpha1.PhaseReady, !s.ReadyAt.IsZero():
		return newCondition(ready, v1alpha1.PhaseReady, "%s is ready", rev)
	case s.Phase == v1alpha1.PhaseFailed:
		return newCondition(stalled, s.Phase, "%s", phrase.Clause(rev+" has failed", s.Message))
	case s.Phase == v1alpha1.PhaseTimedOut:
		return newCondition(stalled, s.Phase, "%s", phrase.Clause(rev+" has timed out", s.Message))
	}
	return newCondition(reconciling, v1alpha1.PhaseProgressing, "%s", phrase.Clause("releasing "+rev, detail))
}

// stackCondition covers the followers, because a change to the Stack does not move their resources' generations.
// Once a version has reached them all it stays Ready: a later failure is not due to it.
func stackCondition(r *resource) condition {
	version := r.stored.Version
	result := newCondition(ready, v1alpha1.PhaseReady, "version %d is ready", version)
	if r.condition().state == ready && r.status.StackVersion == version {
		return result
	}
	for _, env := range r.stored.Environments {
		if !env.Follows || env.Phase == v1alpha1.PhaseDeleting {
			continue
		}
		switch v := environmentCondition(env.EnvironmentStatus); {
		case env.StackVersion != version && v.state != reconciling && slices.ContainsFunc(env.SetAside, rejectedOfStack):
			return newCondition(stalled, v1alpha1.PhaseRejected, "environment %s has rejected version %d, and keeps it set aside",
				env.Name, version)
		case env.StackVersion != version && v.state != reconciling && slices.ContainsFunc(env.SetAside, ofStack):
			return newCondition(stalled, v1alpha1.PhaseRolledBack, "environment %s has rolled back version %d, and keeps it set aside",
				env.Name, version)
		case env.Phase.AtGate() && v.state == reconciling:
			result = newCondition(reconciling, v.reason, "version %d is waiting for environment %s: %s", version, env.Name, v.message)
		case env.StackVersion != version, v.state == reconciling:
			result = newCondition(reconciling, v1alpha1.PhaseProgressing, "version %d is waiting for environment %s", version, env.Name)
		case v.state == stalled:
			return newCondition(stalled, v.reason, "environment %s: %s", env.Name, v.message)
		}
	}
	return result
}

func ofStack(s v1alpha1.SetAside) bool { return s.Kind == v1alpha1.SetAsideStack }

func rejectedOfStack(s v1alpha1.SetAside) bool { return ofStack(s) && s.Rejected }

func clusterCondition(r *resource) condition {
	switch {
	case r.fresh:
		// What is known of it was seen under the old document.
		return newCondition(reconciling, reasonPending, "connecting to the cluster")
	case r.stored.Unreachable != "":
		return newCondition(reconciling, reasonUnreachable, "%s", r.stored.Unreachable)
	}
	return newCondition(ready, v1alpha1.PhaseReady, "the cluster is reachable")
}

// wording points to annotations and fields, where the command line has flags. consenter is the resource that has to get them.
func wording(consenter service.Ref) revision.Wording {
	return revision.Wording{
		revision.AllowReplace:  fmt.Sprintf("give the annotation %s on %s a new value", v1alpha1.AnnotationAllowReplace, consenter),
		revision.DeleteVolumes: "set spec.volumes to delete on this resource",
	}
}

// invalid puts problems on one line, for a condition.
func invalid(problems revision.Problems, consenter service.Ref) error {
	return errors.New(strings.ReplaceAll(problems.In(wording(consenter)).Error(), "\n", ". "))
}
