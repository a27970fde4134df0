package usage

import (
	"cmp"
	"math"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

type total struct {
	sums
	quota [len(resources)]quota
}

// Sum joins tallies into groups, in order. The unread environments make no group, which would read
// as zero, and mark each group that they might have added to.
func Sum(by By, tallies []*Tally, unread []Environment) []v1alpha1.UsageGroup {
	totals := map[v1alpha1.UsageKey]total{}
	for _, t := range tallies {
		t.addTo(totals)
	}
	// A Pod can have any value, so only the rest of a key shows whether an environment has a part in it.
	withoutValue := func(key v1alpha1.UsageKey) v1alpha1.UsageKey {
		key.Value = ""
		return key
	}
	incompleteKeys := map[v1alpha1.UsageKey]bool{}
	for _, env := range unread {
		incompleteKeys[withoutValue(by.defaultGroup(env))] = true
	}

	groups := make([]v1alpha1.UsageGroup, 0, len(totals))
	for key, t := range totals {
		incomplete := incompleteKeys[withoutValue(key)]
		if incomplete {
			t.quota = [...]quota{noQuota, noQuota}
		}
		groups = append(groups, v1alpha1.UsageGroup{
			UsageKey: key, Incomplete: incomplete, Pods: t.pods, CPU: t.of(cpu), Memory: t.of(memory),
		})
	}
	slices.SortFunc(groups, func(a, b v1alpha1.UsageGroup) int {
		return cmp.Or(
			cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Environment, b.Environment),
			cmp.Compare(a.Value, b.Value), cmp.Compare(a.Cluster, b.Cluster),
		)
	})
	return groups
}

func (t *Tally) addTo(totals map[v1alpha1.UsageKey]total) {
	groups, quotas := t.groups, t.quota
	switch {
	case t.Foreign:
		return
	case len(groups) == 0:
		groups = map[v1alpha1.UsageKey]sums{t.by.defaultGroup(t.Environment): {}}
	case len(groups) > 1:
		// The quota is the namespace's, and no part of its Pods has a share.
		quotas = [...]quota{noQuota, noQuota}
	}
	for key, s := range groups {
		sum := totals[key]
		sum.sums = sum.plus(s)
		for i, q := range quotas {
			sum.quota[i].requests += q.requests
			sum.quota[i].limits += q.limits
		}
		totals[key] = sum
	}
}

func (t total) of(resource int) v1alpha1.ResourceUsage {
	c, q, parts := t.demands[resource], t.quota[resource], resources[resource].parts
	finite := func(amount float64) *float64 {
		if math.IsInf(amount, 1) {
			return nil
		}
		return new(amount / parts)
	}
	return v1alpha1.ResourceUsage{
		Requests: c.requests / parts, Limits: c.limits / parts,
		RequestsQuota: finite(q.requests), LimitsQuota: finite(q.limits), ContainersWithoutLimit: c.unlimited,
	}
}
