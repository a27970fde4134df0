package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// The kinds of [Refusal] that this package gives. The service has more.
var (
	ErrNotFound  = errors.New("not found")
	ErrInvalid   = errors.New("invalid")
	ErrForbidden = errors.New("forbidden")
	ErrConflict  = errors.New("conflict")
)

// Remedy is a consent that gets past a refusal. Each interface has its own way to give it.
type Remedy int

// The remedies. Zero is none.
const (
	AllowReplace Remedy = iota + 1
	AllowDifference
	DeleteVolumes
	UndoHotfix
)

// Wording tells the users of one interface how to apply each remedy. What it lacks is said as for the command line.
type Wording map[Remedy]string

// commandLine is also the wording of the REST API, and of the messages that are stored.
var commandLine = Wording{
	AllowReplace:    "pass --allow-replace",
	AllowDifference: "pass --allow-difference",
	UndoHotfix:      "pass --undo-hotfix",
	DeleteVolumes:   "pass --delete-volumes or give it spec.volumes: delete; --orphan leaves all running",
}

func (w Wording) of(remedy Remedy) string { return cmp.Or(w[remedy], commandLine[remedy]) }

// Refusal is an error that is meant for users.
type Refusal struct { //nolint:errname // It is the glossary's word.
	Kind error
	// Reason leads up to the Remedy, if there is one. Argument is what that has to be given.
	Reason   string
	Remedy   Remedy
	Argument string
}

// Refuse returns a Refusal that has no remedy.
func Refuse(kind error, format string, args ...any) error {
	return Refusal{Kind: kind, Reason: fmt.Sprintf(format, args...)}
}

// In puts the refusal in the words of an interface.
func (r Refusal) In(w Wording) string {
	if r.Argument != "" {
		return r.Reason + w.of(r.Remedy) + " " + r.Argument
	}
	return r.Reason + w.of(r.Remedy)
}

func (r Refusal) Error() string { return r.In(commandLine) }
func (r Refusal) Unwrap() error { return r.Kind }

// Problem is a fault in a document. Its Message leads up to the Remedy, if there is one.
type Problem struct {
	v1alpha1.Problem
	Remedy Remedy
}

// Problems are [model.Problems] with their remedies, and unwrap to those.
type Problems []Problem //nolint:errname // It is named as in the API.

// AsProblems finds the problems in err, with or without remedies. It gives nil for any other error.
func AsProblems(err error) Problems {
	if problems, ok := errors.AsType[Problems](err); ok {
		return problems
	}
	plain, _ := errors.AsType[model.Problems](err)
	return Problems(nil).With(plain...)
}

// With appends problems that have no remedy.
func (p Problems) With(more ...v1alpha1.Problem) Problems {
	for _, problem := range more {
		p = append(p, Problem{Problem: problem})
	}
	return p
}

// In puts the problems in the words of an interface.
func (p Problems) In(w Wording) (worded model.Problems) {
	for _, problem := range p {
		problem.Message += w.of(problem.Remedy)
		worded = append(worded, problem.Problem)
	}
	return worded
}

// Capped gives as many as are ever listed.
func (p Problems) Capped() Problems {
	all, capped := p.In(nil), p.In(nil).Capped()
	if slices.Equal(all, capped) {
		return p
	}
	last := len(capped) - 1
	return p[:last:last].With(capped[last])
}

func (p Problems) Error() string { return p.Unwrap().Error() }
func (p Problems) Unwrap() error { return p.In(commandLine) }

// IsRefusal tells a fault of the request, which leaves the transaction usable, from one of the database.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	return refused || AsProblems(err) != nil
}

// NotFound says which document is missing, and what is there instead. Only a Stack has a version.
func NotFound(ctx context.Context, tx *store.Tx, kind, tenant, name string, version int) error {
	if kind == v1alpha1.KindStack && version != 0 {
		if newest, err := tx.Stack(ctx, tenant, name, 0); err == nil {
			return Refuse(ErrNotFound, "stack %q has no version %d; its newest is %d", name, version, newest.Version)
		}
	}
	known, err := tx.Names(ctx, kind, tenant)
	if err != nil {
		return err
	}
	where := ""
	if tenant != "" && tenant != v1alpha1.DefaultTenant {
		where = " in tenant " + tenant
	}
	return Refuse(ErrNotFound, "there is no %s %q%s%s", strings.ToLower(kind), name, where, model.Suggest(name, known))
}

// OwnerFor names an environment, as far as the asking tenant may know of it.
func OwnerFor(asker, tenant, name string) string {
	if tenant != asker {
		return "an environment of another tenant"
	}
	return "environment " + name
}

// MissingUse says that an environment which another requires or borrows from does not exist.
func MissingUse(ctx context.Context, tx *store.Tx, tenant, name string) (string, error) {
	known, err := tx.Names(ctx, v1alpha1.KindEnvironment, tenant)
	hint := cmp.Or(model.Suggest(name, known), "; apply it first, or along with this one")
	return fmt.Sprintf("there is no environment %q in tenant %s%s", name, tenant, hint), err
}

// CheckGate refuses an environment that may not get a revision of the given cause now.
func CheckGate(env store.Environment, cause v1alpha1.Cause) error {
	if gate := env.Gate(cause); !gate.Open() {
		return errHeld(env, gate.Message)
	}
	return nil
}

// CheckNotFrozen refuses an environment that is frozen: suspended on purpose, and not only by a rollback.
func CheckNotFrozen(env store.Environment) error {
	if len(env.Holds.Of(v1alpha1.HoldFreeze)) == 0 {
		return nil
	}
	return errHeld(env, env.Holds.String())
}

func errHeld(env store.Environment, state string) error {
	way := phrase.Command(env.Tenant, "resume", env.Name)
	if len(env.Holds.Of(v1alpha1.HoldRollback)) > 0 && len(aside.Stored.Get(env.Features).Fields) > 0 {
		way += " --keep-aside (without that flag, it brings back what was rolled back)"
	}
	return Refuse(ErrConflict, "environment %s is %s; first run: %s", env.Name, state, way)
}
