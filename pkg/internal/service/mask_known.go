package service

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// censor masks one reply. For that it finds out which secrets the reply's subjects have, each once.
type censor struct {
	session *Session
	tx      *store.Tx
	// stacks are by tenant.
	stacks    map[string][]v1alpha1.StackStatus
	documents map[Ref]sensitive.Known
	// marks are those that hold now for the documents that have been looked at.
	marks map[Ref]sensitive.Marks
	// envs holds what has been read of environments, and heads their newest revisions by UID.
	envs  map[Ref]store.Environment
	heads map[string]map[int]store.Revision
}

func (s *Session) censor(tx *store.Tx) *censor {
	return &censor{
		session: s, tx: tx, stacks: map[string][]v1alpha1.StackStatus{}, documents: map[Ref]sensitive.Known{},
		envs: map[Ref]store.Environment{}, heads: map[string]map[int]store.Revision{}, marks: map[Ref]sensitive.Marks{},
	}
}

// document gives the secrets of a document, and of the environments that it has a part in. One that is gone has none.
func (c *censor) document(ctx context.Context, ref Ref) (known sensitive.Known, err error) {
	if known, ok := c.documents[ref]; ok || ref.Name == "" {
		return known, nil
	}
	var envs []store.Environment
	switch ref.Kind {
	case v1alpha1.KindEnvironment:
		known, err = c.past(ctx, ref)
	case v1alpha1.KindStack:
		var stack store.StackSecrets
		if stack, err = c.stack(ctx, ref.Tenant, ref.Name); err == nil {
			known = stack.Known.Except(stack.Marks)
			c.marks[ref] = stack.Marks
			envs, err = c.tx.EnvironmentsOf(ctx, ref.Tenant, ref.Name)
		}
	case v1alpha1.KindCluster:
		envs, err = c.tx.EnvironmentsOn(ctx, ref.Name)
	}
	if err != nil {
		return known, err
	}
	if err := c.read(ctx, envs...); err != nil {
		return known, err
	}
	all := []sensitive.Known{known}
	for _, env := range envs {
		if known, err = c.environment(ctx, env.Tenant, env.Name); err != nil {
			return known, err
		}
		all = append(all, known)
	}
	c.documents[ref] = sensitive.Join(all...)
	return c.documents[ref], nil
}

func (c *censor) stack(ctx context.Context, tenant, name string) (none store.StackSecrets, err error) {
	if c.stacks[tenant] == nil {
		if c.stacks[tenant], err = c.tx.Stacks(ctx, tenant); err != nil {
			return none, err
		}
	}
	if i := slices.IndexFunc(c.stacks[tenant], func(s v1alpha1.StackStatus) bool { return s.Name == name }); i >= 0 {
		return c.tx.SecretsOfStack(ctx, c.stacks[tenant][i])
	}
	return none, nil
}

// past gives the secrets of an environment in all revisions that are kept.
func (c *censor) past(ctx context.Context, ref Ref) (sensitive.Known, error) {
	now, err := c.environment(ctx, ref.Tenant, ref.Name)
	env, exists := c.envs[ref]
	if err != nil || !exists {
		return now, err
	}
	before, err := c.tx.SecretsOfAllRevisions(ctx, env)
	return sensitive.Join(now, before).Except(c.marks[ref]), err
}

// environment gives the secrets of its stack, of what is stored for it, of its newest revisions and of any further ones.
func (c *censor) environment(ctx context.Context, tenant, name string, further ...int) (none sensitive.Known, err error) {
	env, err := c.lookUp(ctx, environmentRef(tenant, name))
	if errors.Is(err, store.ErrNotFound) {
		return none, nil
	} else if err != nil {
		return none, err
	}
	heads := c.heads[env.UID]
	for _, number := range further {
		if _, ok := heads[number]; !ok {
			if heads[number], err = c.tx.Revision(ctx, env, number); err != nil {
				return none, err
			}
		}
	}
	revisions, err := c.tx.SecretsOf(ctx, env, slices.Collect(maps.Values(heads))...)
	if err != nil {
		return none, err
	}
	stack, err := c.stack(ctx, tenant, env.Stack)
	// These may be in no revision yet.
	values := []any{plain.Decode(env.Document)}
	for _, o := range env.Overrides {
		values = append(values, plain.With(nil, o.Path, plain.Decode(o.Value)))
	}
	marks := sensitive.MarksOf(env.Document)
	maps.Copy(marks, stack.Marks)
	c.marks[environmentRef(tenant, name)] = marks
	return sensitive.Join(stack.Known, revisions).Learn(values...).Except(marks), err
}

// keeps reports whether an environment that has been looked at exists, and has that revision unless it is 0.
func (c *censor) keeps(ctx context.Context, ref Ref, rev int) (bool, error) {
	env, exists := c.envs[ref]
	if !exists || rev == 0 {
		return exists, nil
	}
	_, err := c.tx.Revision(ctx, env, rev)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// manyEnvironments is how many are looked up one by one, before the rest of a tenant's are read at once.
const manyEnvironments = 8

func (c *censor) lookUp(ctx context.Context, ref Ref) (store.Environment, error) {
	if env, ok := c.envs[ref]; ok {
		return env, nil
	}
	env, err := c.tx.Environment(ctx, ref.Tenant, ref.Name)
	envs := []store.Environment{env}
	if err == nil && len(c.envs) >= manyEnvironments {
		envs, err = c.tx.Environments(ctx, ref.Tenant)
	}
	if err != nil {
		return env, err
	}
	return env, c.read(ctx, envs...)
}

func (c *censor) read(ctx context.Context, envs ...store.Environment) error {
	if len(envs) == 0 {
		return nil
	}
	for _, env := range envs {
		c.envs[environmentRef(env.Tenant, env.Name)] = env
	}
	heads, err := c.tx.CurrentRevisions(ctx, envs)
	maps.Copy(c.heads, heads)
	return err
}
