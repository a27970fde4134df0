package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Precondition is the one guard against concurrent edits: the state must still be the one that the caller has seen.
// An ETag, a resource version, a stamp and the digest of a dry run all stand for such a state.
type Precondition struct {
	seen string
	// stale is the refusal, and nil if the caller has asked for no guard.
	stale error
}

// Check refuses if current is not what was seen.
func (p Precondition) Check(current string) error {
	if current == p.seen {
		return nil
	}
	return p.stale
}

// optional lets a caller who has seen nothing go ahead.
func (p Precondition) optional() Precondition {
	if p.seen == "" {
		return Precondition{}
	}
	return p
}

// asShown holds a change to the digest of what it was shown to do.
func asShown(digest, done string) Precondition {
	return Precondition{digest, fail(ErrPrecondition, "this would no longer do what was shown, so nothing was %s; look again", done)}
}

// SameRollout holds a change of a rollout to a stamp of what was shown of it.
func SameRollout(stamp string) Precondition {
	return Precondition{stamp, fail(ErrPrecondition, "the rollout has changed since this was shown, so nothing was done; look again")}
}

// checkMatch enforces If-Match. An empty one matches all, and "*" any document that exists.
func checkMatch(ctx context.Context, tx *store.Tx, ref Ref, ifMatch string) error {
	if ifMatch == "" {
		return nil
	}
	stored, err := document(ctx, tx, ref, 0)
	if errors.Is(err, ErrNotFound) {
		return fail(ErrPrecondition, "%s does not exist, so If-Match cannot hold", ref)
	} else if err != nil || ifMatch == "*" {
		return err
	}
	return Precondition{ifMatch, fail(ErrPrecondition, "%s has changed since it was read; read it again", ref)}.Check(stored.ETag)
}

// anyVersion matches the resource versions that an installation or Kubernetes gives out.
var anyVersion = regexp.MustCompile(`^([0-9a-f]{8}-[0-9a-f]{16}|\d+)$`)

// versionPrefix starts each resource version of one document in this installation.
func (s *Session) versionPrefix(ref Ref) string {
	return digest(fmt.Appendln(nil, s.store.Installation(), ref.Kind, ref.Tenant, ref.Name))[:8] + "-"
}

// resourceVersion stands for a stored document, and for the overrides that an edit of it can drop.
func (s *Session) resourceVersion(ctx context.Context, tx *store.Tx, ref Ref, stored []byte) (string, error) {
	content := bytes.Clone(stored)
	if ref.Kind == v1alpha1.KindEnvironment {
		env, err := tx.Environment(ctx, ref.Tenant, ref.Name)
		if err != nil {
			return "", err
		}
		for _, o := range env.Overrides {
			content = fmt.Appendf(content, "\n%q %s", o.Path, o.Value)
		}
	}
	return s.versionPrefix(ref) + digest(content)[:16], nil
}

// checkVersion refuses a printed copy that would undo what has been done since it was printed.
func (s *Session) checkVersion(ctx context.Context, tx *store.Tx, d *model.Document) error {
	ref, given := refOf(d), d.ResourceVersion()
	// One from Kubernetes, another installation or another name says nothing about this document.
	if given == "" || anyVersion.MatchString(given) && !strings.HasPrefix(given, s.versionPrefix(ref)) {
		return nil
	}
	refuse := func(message string) error { return fail(ErrConflict, "%s", d.VersionProblem(message)) }
	stored, err := lookUp(ctx, tx, ref, 0)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return refuse("it has been deleted since this copy was printed; to create it again, remove this line")
	case err != nil || bytes.Equal(stored, d.JSON()):
		return err
	}
	present, err := s.resourceVersion(ctx, tx, ref, stored)
	stale := refuse("it has changed since this copy was printed, and applying the copy could undo that; " +
		"get it again and repeat your edit, or read stackbridge diff -f and remove this line")
	return cmp.Or(err, Precondition{given, stale}.Check(present))
}

// Stamp stands for all that was asked of an environment so far, or for its absence and the newest version of stack.
func (s *Session) Stamp(ctx context.Context, tenant, name, stack string) (string, error) {
	if err := cmp.Or(s.needFor(ctx, v1alpha1.RoleViewer, tenant, name), checkNames(name)); err != nil {
		return "", err
	}
	return view(ctx, s, func(tx *store.Tx) (string, error) { return stamp(ctx, tx, tenant, name, stack) })
}

// Expecting returns a session whose changes are refused unless the [Session.Stamp] is still the given one.
func (s *Session) Expecting(tenant, name, stack, seen string) *Session {
	p := Precondition{seen, fail(ErrPrecondition, "somebody has made a change since this was shown, so nothing was done; look again")}
	guarded := *s
	guarded.edit = func(ctx context.Context, editing string, f func(*store.Tx) error) error {
		return s.edit(ctx, editing, func(tx *store.Tx) error {
			current, err := stamp(ctx, tx, tenant, name, stack)
			if err := cmp.Or(err, p.Check(current)); err != nil {
				return err
			}
			return f(tx)
		})
	}
	return &guarded
}

func stamp(ctx context.Context, tx *store.Tx, tenant, name, stack string) (string, error) {
	env, err := tx.Environment(ctx, tenant, name)
	var newest store.StackVersion
	if errors.Is(err, store.ErrNotFound) {
		newest, err = tx.Stack(ctx, tenant, stack, 0)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	asked := []any{env.UID, env.Latest, env.Document, env.Overrides, env.Suspension, env.Holds, env.Deleting(), env.ExpiresAt, newest}
	return digestOf(append(asked, reload.Requested.Get(env.Features)))[:24], nil
}

// DeletionDigest stands for what a deletion would do.
func DeletionDigest(d v1alpha1.Deletion) string { return digestOf(d) }

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// digestOf is the digest of v as JSON.
func digestOf(v any) string {
	content, _ := json.Marshal(v) // The API's and the store's types can all be encoded.
	return digest(content)
}
