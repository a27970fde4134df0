package engine

// KindRequirement is a wait for another environment. It makes nothing.
const KindRequirement Kind = "requirement"

// StageRequirement holds back all but the namespace, until the required environments are ready.
const StageRequirement Stage = 12

// Borrowed is the Identity of a component that runs in another environment.
const Borrowed = "borrowed"

// waived reports whether n is a requirement that this revision does not wait for: a way back must always be open.
func (p *pass) waived(n Node) bool { return n.Kind == KindRequirement && p.in.Revision.Rollback }

// unmet says which requirements the revision waits for, if any.
func (p *pass) unmet() string {
	var messages []string
	for _, n := range p.in.Revision.Plan.Nodes {
		if progress := p.nodes[n.ID]; n.Stage == StageRequirement && !progress.ready() {
			messages = append(messages, progress.Message)
		}
	}
	return sentence("; ", messages...)
}
