package engine

// waived reports whether n is a requirement that this revision does not wait for: a way back must always be open.
func (d *decider) waived(n Node) bool { return n.Kind.Traits().Precondition && d.in.Revision.Rollback }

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
