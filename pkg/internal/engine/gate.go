package engine

// KindRequirement is a wait for another environment. It makes nothing.
const KindRequirement Kind = "requirement"

// StagePrecondition holds back all but the namespace, until the required environments are ready.
const StagePrecondition Stage = 12

// IdentityAlias is the Identity of a component that runs in another environment.
const IdentityAlias = "borrowed"

// waived reports whether n is a requirement that this revision does not wait for: a way back must always be open.
func (d *decider) waived(n Node) bool { return n.Kind == KindRequirement && d.in.Revision.Rollback }

// unmet says which requirements the revision waits for, if any.
func (d *decider) unmet() string {
	var messages []string
	for _, n := range d.in.Revision.Plan.Nodes {
		if progress := d.progress[n.ID]; n.Stage == StagePrecondition && !progress.ready() {
			messages = append(messages, progress.Message)
		}
	}
	return sentence("; ", messages...)
}
