package service

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// VersionsRequest says whose versions to read.
type VersionsRequest struct {
	// Stack may be [v1alpha1.AllStacks].
	Tenant, Stack string
	// Selector and Image narrow the reply, if they are set. They do not change what is behind.
	Selector, Image string
	// At is zero for now.
	At time.Time
}

// Versions says what a stack's components run in its environments, or ran.
func (s *Session) Versions(ctx context.Context, request VersionsRequest) (*v1alpha1.Versions, error) {
	if err := s.needPart(v1alpha1.RoleViewer, request.Tenant); err != nil {
		return nil, err
	}
	selector, err := parseSelector(request.Selector)
	if err != nil {
		return nil, err
	}
	if request.Tenant == v1alpha1.AllTenants {
		return nil, fail(ErrInvalid, "versions are those of one tenant; name that in place of all")
	}
	return view(ctx, s, func(tx *store.Tx) (*v1alpha1.Versions, error) {
		at, err := keptTime(ctx, tx, request.At)
		if err != nil {
			return nil, err
		}
		envs, err := s.environmentsAt(ctx, tx, request, at)
		if err != nil {
			return nil, err
		}
		reply, censor := &v1alpha1.Versions{At: at, Environments: []v1alpha1.EnvironmentVersions{}}, s.censor(tx)
		for _, env := range envs {
			if !selector.Matches(env.labels) {
				continue
			}
			// It is masked first, or a search could try guesses at a secret.
			if err := censor.versions(ctx, request, &env.EnvironmentVersions); err != nil {
				return nil, err
			}
			if request.Image == "" || keepImage(&env.EnvironmentVersions, request.Image) {
				reply.Environments = append(reply.Environments, env.EnvironmentVersions)
			}
		}
		return reply, nil
	})
}

// keptTime refuses a time of which nothing is known, and gives the present for none.
func keptTime(ctx context.Context, tx *store.Tx, at time.Time) (time.Time, error) {
	kept, err := tx.PeriodsKept(ctx)
	at = at.UTC()
	switch {
	case err != nil || at.IsZero():
		return kept.Until, err
	case at.After(kept.Until):
		return at, fail(ErrInvalid, "%s is in the future; it is %s now", at.Format(time.RFC3339), kept.Until.Format(time.RFC3339))
	case at.Before(kept.Since):
		// It is rounded up, so that it can be asked for.
		oldest := kept.Since.Add(time.Second - 1).Truncate(time.Second)
		return at, fail(ErrNotFound, "what ran at %s is not kept; the oldest time that is kept is %s",
			at.Format(time.RFC3339), oldest.Format(time.RFC3339))
	}
	return at, nil
}

// versioned is an environment at one time.
type versioned struct {
	v1alpha1.EnvironmentVersions
	cluster string
	labels  labels.Set
	// ran has an item for each of its components.
	ran []versions.Ran
}

// environmentsAt reads all environments of the request's stacks that the caller may see, in order.
func (s *Session) environmentsAt(ctx context.Context, tx *store.Tx, request VersionsRequest, at time.Time) ([]*versioned, error) {
	periods, err := tx.Periods(ctx, request.Tenant, request.Stack, request.At)
	if err != nil {
		return nil, err
	}
	byUID, err := versionedOf(periods)
	if err != nil {
		return nil, err
	}
	present, err := presentEnvironments(ctx, tx, request, periods)
	if err != nil {
		return nil, err
	}
	for _, env := range present {
		if byUID[env.UID] == nil && request.At.IsZero() {
			byUID[env.UID] = newVersioned(env.Stack, env.Name, env.Cluster)
		}
		if v := byUID[env.UID]; v != nil {
			v.labels = labelsOf(env)
		}
	}
	unwatched, err := tx.Unwatched(ctx, at)
	if err != nil {
		return nil, err
	}
	byStack := map[string][]*versioned{}
	for _, v := range byUID {
		if !s.caller.HasFor(v1alpha1.RoleViewer, access.Environment{Tenant: request.Tenant, Name: v.Name, Labels: v.labels}) {
			continue
		}
		if slices.Contains(unwatched, v.cluster) {
			v.Unknown = cmp.Or(v.Unknown, "no server had sight of cluster "+v.cluster)
		}
		byStack[v.Stack] = append(byStack[v.Stack], v)
	}
	var all []*versioned
	for _, stack := range slices.Sorted(maps.Keys(byStack)) {
		envs := byStack[stack]
		slices.SortFunc(envs, func(a, b *versioned) int { return strings.Compare(a.Name, b.Name) })
		if err := compareVersions(ctx, tx, request.Tenant, envs, at); err != nil {
			return nil, err
		}
		all = append(all, envs...)
	}
	return all, nil
}

// presentEnvironments fails for a stack that neither exists nor has periods.
func presentEnvironments(ctx context.Context, tx *store.Tx, request VersionsRequest, periods []store.Period) ([]store.Environment, error) {
	if request.Stack == v1alpha1.AllStacks {
		return tx.Environments(ctx, request.Tenant)
	}
	if len(periods) == 0 {
		if _, err := document(ctx, tx, Ref{v1alpha1.KindStack, request.Tenant, request.Stack}, 0); err != nil {
			return nil, err
		}
	}
	return tx.EnvironmentsOf(ctx, request.Tenant, request.Stack)
}

func newVersioned(stack, name, cluster string) *versioned {
	described := v1alpha1.EnvironmentVersions{Stack: stack, Name: name, Components: []v1alpha1.RunningComponent{}}
	return &versioned{EnvironmentVersions: described, cluster: cluster}
}

// versionedOf gathers periods by their environments' UIDs.
func versionedOf(periods []store.Period) (map[string]*versioned, error) {
	byUID := map[string]*versioned{}
	for _, p := range periods {
		var ran versions.Ran
		if err := json.Unmarshal(p.Ran, &ran); err != nil {
			return nil, err
		}
		if byUID[p.UID] == nil {
			byUID[p.UID] = newVersioned(p.Stack, p.Environment, p.Cluster)
		}
		v := byUID[p.UID]
		if p.Component == "" {
			v.Unknown = ran.Unknown
			v.DeletedAt = p.DeletedAt
			v.labels = p.Labels
			continue
		}
		v.Components = append(v.Components, v1alpha1.RunningComponent{Name: p.Component, Since: p.Since, Until: p.Until})
		v.ran = append(v.ran, ran)
	}
	return byUID, nil
}

// compareVersions describes the components of all environments of one stack, each against the others.
func compareVersions(ctx context.Context, tx *store.Tx, tenant string, envs []*versioned, at time.Time) error {
	var keys []string
	seen := map[string][]versions.Ran{}
	for _, env := range envs {
		for i, ran := range env.ran {
			keys = append(keys, ran.Keys()...)
			if name := env.Components[i].Name; env.Unknown == "" {
				seen[name] = append(seen[name], ran)
			}
		}
	}
	slices.Sort(keys)
	rows, err := tx.FirstReleases(ctx, tenant, envs[0].Stack, slices.Compact(keys))
	if err != nil {
		return err
	}
	first := map[string]map[string]versions.FirstRelease{}
	for _, row := range rows {
		if first[row.Component] == nil {
			first[row.Component] = map[string]versions.FirstRelease{}
		}
		ready := !row.ReadyAt.IsZero() && !row.ReadyAt.After(at)
		first[row.Component][row.Version] = versions.FirstRelease{At: row.ReleasedAt, Ready: ready}
	}
	orders := map[string]versions.Order{}
	for name, releases := range first {
		orders[name] = versions.NewOrder(releases, seen[name])
	}
	for _, env := range envs {
		for i, ran := range env.ran {
			orders[env.Components[i].Name].Describe(ran, &env.Components[i])
		}
	}
	return nil
}

// keepImage leaves out what does not match a search, and reports whether the environment has such an image, or may have.
func keepImage(env *v1alpha1.EnvironmentVersions, search string) bool {
	for i, c := range env.Components {
		env.Components[i].Images = slices.DeleteFunc(c.Images, func(r v1alpha1.RunningImage) bool {
			return !imageref.Parse(r.Image).Matches(search)
		})
	}
	env.Components = slices.DeleteFunc(env.Components, func(c v1alpha1.RunningComponent) bool { return len(c.Images)+len(c.Unseen) == 0 })
	return len(env.Components) > 0 || env.Unknown != ""
}

// versions masks an environment's. What ran in the past can have the secrets of any revision.
func (c *censor) versions(ctx context.Context, request VersionsRequest, env *v1alpha1.EnvironmentVersions) error {
	if c.session.seesSecrets(request.Tenant) {
		return nil
	}
	known, err := c.environment(ctx, request.Tenant, env.Name)
	if !request.At.IsZero() && err == nil {
		known, err = c.document(ctx, environmentRef(request.Tenant, env.Name))
	}
	known.Masker().Reply(env)
	return err
}
