package service

import (
	"cmp"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// showGate adds env's gate to the status of r.
func showGate(status *v1alpha1.EnvironmentStatus, env store.Environment, r store.Revision, now time.Time) {
	state := env.Gating
	status.Warning = cmp.Or(status.Warning, state.Problem)
	if !state.Rules.Any() || env.Deleting() {
		return
	}
	status.Gate = &v1alpha1.GateStatus{Approvals: state.Rules.Approvals}
	if len(state.Rules.Windows) > 0 {
		status.Gate.Windows = new(gate.WindowsAt(state.Rules.Windows, now))
	}
	if state.RejectedIn != 0 {
		status.SetAside = append(status.SetAside, v1alpha1.SetAside{
			Kind: v1alpha1.SetAsideEnvironment, Field: "the looser gate", Revision: state.RejectedIn, Rejected: true,
		})
	}
	if !r.Held || r.Number != env.Latest {
		return
	}
	// Nothing of r has begun, so these are of what runs.
	status.Components = append(status.Components[:0], env.Status.Report.Components...)
	status.Pins = pins.Statuses(r.Pins, pins.HeadsStatus.Get(env.Status.Features))
	if !env.Held() {
		return
	}
	status.Gate.Waiting = &v1alpha1.WaitingRevision{
		Revision: r.Number, Digest: state.Waiting.Digest, Authors: r.Authors.Names(), Approvals: r.Approvals,
		Unpinned: state.Waiting.Unpinned, Resolving: state.Waiting.Unresolved, Hotfix: state.Waiting.Hotfix,
	}
	if r.Rules != nil {
		status.Gate.Waiting.Loosens = state.Rules.Loosening(*r.Rules, now)
	}
	// One that may go is about to.
	if result := revision.Check(env, r, now); !result.Open() {
		status.Phase = result.Phase
		status.Message = result.Message
	}
}
