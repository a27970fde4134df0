package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/usage"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	usageTimeout   = 25 * time.Second
	clustersAtOnce = 4
)

// UsageRequest says whose usage to sum, and how.
type UsageRequest struct {
	// Tenant may be [v1alpha1.AllTenants].
	Tenant string
	// Environment, Cluster and Selector narrow it, if they are set.
	Environment, Cluster, Selector string
	By                             string
	// PerCluster keeps the Pods of different clusters apart.
	PerCluster bool
}

// site is the part of a request that is on one cluster, which is read whole or not at all.
type site struct {
	cluster string
	tallies []*usage.Tally
	unread  bool
}

// Usage sums what Pods request and are limited to, as their clusters show it now.
func (s *Session) Usage(ctx context.Context, request UsageRequest) (*v1alpha1.Usage, error) {
	if err := s.needPart(v1alpha1.RoleViewer, request.Tenant); err != nil {
		return nil, err
	}
	by, err := usage.ParseBy(cmp.Or(request.By, v1alpha1.UsageByEnvironment))
	if err != nil {
		return nil, fail(ErrInvalid, "by %v", err)
	}
	by.PerCluster = request.PerCluster
	sites, err := view(ctx, s, func(tx *store.Tx) ([]*site, error) { return s.sitesOf(ctx, tx, request, by) })
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, usageTimeout)
	defer cancel()
	var tasks errgroup.Group
	tasks.SetLimit(clustersAtOnce)
	for _, at := range sites {
		tasks.Go(func() error {
			at.unread = at.unread || s.options.Clusters == nil || s.options.Clusters.Count(ctx, at.cluster, at.tallies) != nil
			return nil
		})
	}
	_ = tasks.Wait()
	return usageOf(by, sites), nil
}

func (s *Session) sitesOf(ctx context.Context, tx *store.Tx, request UsageRequest, by usage.By) (sites []*site, err error) {
	selector, err := parseSelector(request.Selector)
	if err != nil {
		return nil, err
	}
	clusters, err := tx.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	envs, err := s.metered(ctx, tx, request)
	if err != nil {
		return nil, err
	}
	tallies := map[string][]*usage.Tally{}
	for _, env := range envs {
		if own := labelsOf(env); selector.Matches(own) {
			tallies[env.Cluster] = append(tallies[env.Cluster], usage.NewTally(usage.Environment{
				UID: env.UID, Tenant: env.Tenant, Name: env.Name, Cluster: env.Cluster, Namespace: env.Namespace, Labels: own,
			}, by))
		}
	}
	for _, cluster := range clusters {
		if on := tallies[cluster.Name]; len(on) > 0 && (request.Cluster == "" || request.Cluster == cluster.Name) {
			sites = append(sites, &site{cluster: cluster.Name, tallies: on, unread: whyUnreachable(cluster) != ""})
		}
	}
	return sites, nil
}

// metered includes environments that are being deleted, whose Pods may still run.
func (s *Session) metered(ctx context.Context, tx *store.Tx, request UsageRequest) ([]store.Environment, error) {
	switch all := request.Tenant == v1alpha1.AllTenants; {
	case all && request.Environment != "":
		return nil, fail(ErrInvalid, "an environment belongs to one tenant; name that in place of all")
	case request.Environment != "":
		if err := s.needForIn(ctx, tx, v1alpha1.RoleViewer, request.Tenant, request.Environment); err != nil {
			return nil, err
		}
		env, err := environment(ctx, tx, request.Tenant, request.Environment)
		return []store.Environment{env}, err
	case !all:
		return s.visible(ctx, tx, request.Tenant)
	}
	tenants, err := tx.Tenants(ctx)
	if err != nil {
		return nil, err
	}
	return tx.EnvironmentsOfTenants(ctx, tenants)
}

func usageOf(by usage.By, sites []*site) *v1alpha1.Usage {
	u := &v1alpha1.Usage{By: by.String(), ObservedAt: time.Now().UTC()}
	var read []*usage.Tally
	var unread []usage.Environment
	for _, at := range sites {
		if !at.unread {
			read = append(read, at.tallies...)
			continue
		}
		u.Warnings = append(u.Warnings, fmt.Sprintf(
			"cannot read cluster %s, so its environments are not counted; an administrator learns why from: stackbridge check", at.cluster))
		for _, t := range at.tallies {
			unread = append(unread, t.Environment)
			u.Unread = append(u.Unread, v1alpha1.UnreadEnvironment{Tenant: t.Tenant, Name: t.Name, Cluster: t.Cluster})
		}
	}
	for _, t := range read {
		if t.Foreign {
			u.Warnings = append(u.Warnings, fmt.Sprintf(
				"environment %s of tenant %s is not counted, because namespace %s does not carry its mark", t.Name, t.Tenant, t.Namespace))
		}
	}
	u.Groups = usage.Sum(by, read, unread)
	return u
}
