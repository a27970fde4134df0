package cli

import (
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// A stake tells whether a command has asked for a field that is set aside. ref is the revision that it waits for.
type stake func(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool

// repeated is the stake of most commands. One that has made no revision may be the repeat of any change in the awaited one.
func repeated(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool {
	return !ref.New && field.Revision <= ref.Revision && field.UndoneBy > ref.Revision
}

// newest is the stake in all that was last asked for, which a rollback in part may have followed already.
func newest(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool {
	return field.Revision <= ref.Revision && field.UndoneBy >= ref.Revision
}

// noStake is for a command that cares only for the verdict on its revision.
func noStake(v1alpha1.RevisionRef, v1alpha1.SetAside) bool { return false }

// naming is the stake in some parameters, whichever revision has brought their values.
func naming(parameters map[string]v1alpha1.Value) stake {
	return func(ref v1alpha1.RevisionRef, field v1alpha1.SetAside) bool {
		path, isParameter := strings.CutPrefix(field.Field, "spec.parameters.")
		name, _, _ := strings.Cut(path, ".")
		named := field.Kind == v1alpha1.SetAsideEnvironment && isParameter && parameters[name] != nil
		return named && field.Revision <= ref.Revision
	}
}

// undone gives an error for a revision that is Ready because a rollback has left out what the command asked for.
func undone(title string, ref v1alpha1.RevisionRef, s v1alpha1.EnvironmentStatus, asked stake) error {
	var fields []string
	for _, field := range s.SetAside {
		// A rollback that came later is no part of this verdict.
		if field.UndoneBy <= s.RequestedRevision && asked(ref, field) {
			fields = append(fields, fmt.Sprintf("%s of revision %d", field, field.Revision))
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fmt.Errorf("%s: revision %d is Ready, but without %s\n"+
		"That was rolled back, and is set aside. Correct it, or bring it back with: %s",
		title, s.RequestedRevision, strings.Join(fields, ", "), phrase.Command(s.Tenant, "retry", s.Name))
}
