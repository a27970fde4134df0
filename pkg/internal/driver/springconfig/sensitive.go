package springconfig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Stored gives the answers that the database has for the environment. It is called only if a secret is found.
type Stored func() ([]artifact.Answer, error)

// suspect is a secret in an application's objects, and where it stands.
type suspect struct {
	sensitive.Finding
	where string
	// property is set if only the key of a property tells.
	property bool
}

// checkSecrets refuses objects that would put a secret into the database. One that is there already passes, so that
// an application that has come to depend on it can still be changed.
func (c *client) checkSecrets(ctx context.Context, application string, objects artifact.Set, p properties) error {
	marks := sensitive.NewMarks(strings.Split(c.query.NotSecret, ",")...)
	found := secretsIn(objects, p, marks)
	if len(found) > 0 && c.stored != nil {
		answers, err := c.stored()
		if err != nil {
			return errStore
		}
		had := map[string]bool{}
		for _, answer := range answers {
			for _, s := range secretsIn(answer[application], p, nil) {
				had[s.Value] = true
			}
		}
		found = slices.DeleteFunc(found, func(s suspect) bool { return had[s.Value] })
	}
	if len(found) > 0 && found[0].property {
		// A weak password can be a word that the template has of its own.
		template, err := c.file(ctx, application, asWritten)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(s suspect) bool { return strings.Contains(template, s.Value) })
	}
	if len(found) == 0 {
		return nil
	}
	s := found[0]
	return fault.New("%s: %.300s holds %s, which would be stored in the database", c.query.File, s.where, s.Kind).Fix("%s", s.Remedy())
}

// mostProperties bounds those that are searched for.
const mostProperties = 200

// secretsIn lists first what the objects tell by themselves.
func secretsIn(objects artifact.Set, p properties, marks sensitive.Marks) (found []suspect) {
	keys, harmless := slices.Sorted(maps.Keys(objects)), map[string]bool{}
	for _, key := range keys {
		for _, f := range sensitive.Find(plain.Decode(objects[key])) {
			if marks.Cover(f) {
				harmless[f.Value] = true
			} else {
				found = append(found, suspect{Finding: f, where: key + ": " + f.Field()})
			}
		}
	}
	// The server decrypts a property before it answers, so only its key still tells, and the template may put it under any other.
	var secrets []sensitive.Finding
	for _, source := range p.Sources {
		secrets = append(secrets, sensitive.Find(source.Values)...)
	}
	secrets = slices.DeleteFunc(secrets, func(f sensitive.Finding) bool { return marks.Cover(f) || harmless[f.Value] })
	for _, f := range secrets[:min(len(secrets), mostProperties)] {
		if i := slices.IndexFunc(keys, func(key string) bool { return f.In(objects[key]) }); i >= 0 {
			found = append(found, suspect{f, fmt.Sprintf("%s has the property %s, and that", keys[i], f.Field()), true})
		}
	}
	return found
}
