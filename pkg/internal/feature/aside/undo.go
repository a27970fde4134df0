package aside

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// maxChecked bounds the fields that are each rendered to see whether they are innocent.
const maxChecked = 200

// Undo is a rollback that is about to be requested.
type Undo struct {
	// Earlier is what is set aside already, and Stored are the documents with all of that in them.
	Earlier Fields
	Stored  Documents
	// History starts with the revision to return to, and ends with the requested one.
	History []Documents
}

// Fields gives all that is set aside afterwards. A change that is stored and in no revision yet is not undone.
func (u Undo) Fields() Fields {
	stored := u.Stored.parse()
	history := make([]trees, len(u.History))
	for i, d := range u.History {
		history[i] = d.parse()
	}
	all := differences(stored, history[0])
	var fields Fields
	for _, f := range all {
		f.Revision = origin(history, f)
		switch i := slices.IndexFunc(u.Earlier, f.overlaps); {
		case i >= 0 && u.Earlier[i].same(f) && u.Earlier[i].Pin == f.Pin:
			f.Revision = u.Earlier[i].Revision
			f.UndoneBy = u.Earlier[i].UndoneBy
			f.Checked = u.Earlier[i].Checked
			f.Innocent = u.Earlier[i].Innocent
			f.Rejected = u.Earlier[i].Rejected
		case i >= 0:
		case !stored.agrees(history[len(history)-1], f):
			continue
		case f.Kind == v1alpha1.SetAsideStack && all.has(stackVersion):
			// Where an Environment names its version, that is the field which has changed.
			continue
		}
		fields = append(fields, f)
	}
	return fields
}

// origin is the last revision that changed f.
func origin(history []trees, f Field) int {
	for i := len(history) - 1; i > 0; i-- {
		if !history[i].agrees(history[i-1], f) {
			return history[i].Revision
		}
	}
	return history[len(history)-1].Revision
}

// Failure is what is known of why the requested revision has failed.
type Failure struct {
	// Failed stands for what the given documents make of the components that failed. It is empty if they cannot be rendered.
	Failed func(Documents) string
	// Evidence gives what was said of the failure. It is asked only to choose among several changes.
	Evidence func() string
	// Guessed is set if the revision is itself a rollback of some changes, so that no second guess is made.
	Guessed bool
}

// Outcome is what becomes of the changes in a revision that has failed.
type Outcome struct {
	// Fields are all that is set aside.
	Fields Fields
	// Kept lists the revisions whose changes are not to blame, and Rest are the documents that have only those.
	// Without any, the rollback is a whole one.
	Kept []int
	Rest Documents
}

// Blame sets aside only the changes that may be at fault, where a revision has those of several requests.
func (u Undo) Blame(failure Failure) Outcome {
	good, failed := u.History[0], u.History[len(u.History)-1]
	// These include the fields for which an edit waits already.
	changed := Undo{Stored: failed, History: u.History}.Fields().checked(failed, good, failure)
	fields := u.Fields()
	for i, f := range fields {
		if j := slices.IndexFunc(changed, f.same); j >= 0 {
			fields[i].Checked = changed[j].Checked
			fields[i].Innocent = changed[j].Innocent
		}
	}

	blamed := changed.suspects()
	if len(blamed) > 1 && !failure.Guessed {
		blamed = changed.likeliest(failed.parse(), failure.Evidence())
	}
	kept := changed.NotFrom(blamed...)
	rest := failed.Without(changed.except(kept), good)
	// What is borrowed is worked out with a request, and cannot be had for a mix of two.
	borrows := slices.ContainsFunc(changed, specField("borrow").overlaps)
	if len(kept) == 0 || borrows || failure.Failed(rest) == "" {
		return Outcome{Fields: fields}
	}
	return Outcome{Fields: fields.except(kept), Kept: kept.Revisions(), Rest: rest}
}

// checked marks the fields without which the failed components would be the same.
func (fields Fields) checked(failed, good Documents, failure Failure) Fields {
	if len(fields) > maxChecked {
		return fields
	}
	checked, asFailed := slices.Clone(fields), failure.Failed(failed)
	for i, f := range fields {
		checked[i].Checked = true
		checked[i].Innocent = failure.Failed(failed.Without(Fields{f}, good)) == asFailed
	}
	// If no field reaches what failed, any may have had its effect there.
	if len(checked.suspects()) == 0 {
		return fields
	}
	return checked
}

// likeliest gives the suspects whose values the evidence quotes, or else the oldest, which has had the most time to get ready.
func (fields Fields) likeliest(failed trees, evidence string) []int {
	const leastQuoted = 3
	quoted := fields.where(func(f Field) bool {
		text, _ := failed.value(f).(string)
		return len(text) >= leastQuoted && strings.Contains(evidence, text)
	}).suspects()
	if all := fields.suspects(); len(quoted) == 0 || len(quoted) == len(all) {
		return all[:1]
	}
	return quoted
}
