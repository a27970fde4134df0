package usage

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Environment is what counting needs to know of one.
type Environment struct {
	UID, Tenant, Name  string
	Cluster, Namespace string
	Labels             map[string]string
}

// Tally counts one environment. It keeps only sums, so Pods can be read a page at a time.
type Tally struct {
	Environment
	// Foreign is set if the namespace is not the environment's. The environment then has no part in any group.
	Foreign bool

	by     By
	groups map[v1alpha1.UsageKey]sums
	quota  [len(resources)]quota
}

// The places in resources.
const (
	cpu = iota
	memory
)

// resources are counted in whole parts, millicores and bytes, so that sums have no rounding errors.
var resources = [...]struct {
	name  corev1.ResourceName
	parts float64
}{cpu: {corev1.ResourceCPU, 1000}, memory: {corev1.ResourceMemory, 1}}

type sums struct {
	pods    int
	demands [len(resources)]demand
}

type demand struct {
	requests, limits float64
	unlimited        int
}

// quota is infinite where there is none, which carries over to a sum of quotas.
type quota struct{ requests, limits float64 }

var noQuota = quota{math.Inf(1), math.Inf(1)}

func (s sums) plus(other sums) sums {
	s.pods += other.pods
	for i, c := range other.demands {
		s.demands[i].requests += c.requests
		s.demands[i].limits += c.limits
		s.demands[i].unlimited += c.unlimited
	}
	return s
}

// NewTally returns the tally of an environment without Pods or quota.
func NewTally(env Environment, by By) *Tally {
	return &Tally{Environment: env, by: by, groups: map[v1alpha1.UsageKey]sums{}, quota: [...]quota{noQuota, noQuota}}
}

// AddPod counts a Pod, unless Kubernetes' quota no longer counts it.
func (t *Tally) AddPod(pod *corev1.Pod, now time.Time) {
	if finished(pod, now) {
		return
	}
	// A Pod that is being resized holds the larger of what it has and what it asks for.
	options := helpers.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	requests, limits := helpers.PodRequests(pod, options), helpers.PodLimits(pod, options)
	one := sums{pods: 1}
	for i, r := range resources {
		one.demands[i] = demand{amount(requests[r.name], r.parts), amount(limits[r.name], r.parts), unlimited(pod, r.name)}
	}
	key := t.by.group(t.Environment, pod)
	t.groups[key] = t.groups[key].plus(one)
}

// AddQuota notes one of the namespace's quotas. The tightest holds; one with scopes bounds only some Pods, and is left out.
func (t *Tally) AddQuota(spec corev1.ResourceQuotaSpec) {
	if len(spec.Scopes) > 0 || spec.ScopeSelector != nil && len(spec.ScopeSelector.MatchExpressions) > 0 {
		return
	}
	for i, r := range resources {
		for name, hard := range spec.Hard {
			switch q := &t.quota[i]; name {
			case r.name, "requests." + r.name:
				q.requests = min(q.requests, amount(hard, r.parts))
			case "limits." + r.name:
				q.limits = min(q.limits, amount(hard, r.parts))
			}
		}
	}
}

// finished also holds for a Pod that has outlasted its deletion's grace period, as on a lost node.
func finished(pod *corev1.Pod, now time.Time) bool {
	if deleted, grace := pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds; deleted != nil && grace != nil &&
		now.After(deleted.Add(time.Duration(*grace)*time.Second)) {
		return true
	}
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// unlimited counts the containers that neither they nor their Pod limit. A limit of zero is none.
func unlimited(pod *corev1.Pod, name corev1.ResourceName) (n int) {
	limited := func(r *corev1.ResourceRequirements) bool {
		return r != nil && !r.Limits.Name(name, resource.DecimalSI).IsZero()
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if !limited(&c.Resources) && !limited(pod.Spec.Resources) {
			n++
		}
	}
	return n
}

// amount is capped, because one Pod that asks for 1e400 must not make everybody's sum infinite.
func amount(q resource.Quantity, parts float64) float64 {
	if q.IsZero() {
		return 0
	}
	return min(math.Round(q.AsApproximateFloat64()*parts), math.MaxInt64)
}
