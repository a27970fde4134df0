package rest

import (
	"bytes"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// exposition gives usage in Prometheus' text format.
func exposition(usage *v1alpha1.Usage) ([]byte, error) {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "stackbridge_usage_" + name, Help: help, ConstLabels: prometheus.Labels{"by": usage.By}}, labels)
		registry.MustRegister(g)
		return g
	}
	gauge("unread_environments", "Environments that are not counted, because their cluster cannot be read.").WithLabelValues().Set(float64(len(usage.Unread)))

	each := func(name, help string, value func(v1alpha1.UsageGroup) *float64) {
		g := gauge(name, help, "cluster", "tenant", "environment", "value")
		for _, group := range usage.Groups {
			if v := value(group); v != nil {
				g.WithLabelValues(group.Cluster, group.Tenant, group.Environment, group.Value).Set(*v)
			}
		}
	}
	each("pods", "Pods that have not finished.", func(g v1alpha1.UsageGroup) *float64 { return new(float64(g.Pods)) })
	resource := func(name, unit string, of func(v1alpha1.UsageGroup) v1alpha1.ResourceUsage) {
		each(name+"_requests_"+unit, "The sum of the Pods' requests.", func(g v1alpha1.UsageGroup) *float64 { return new(of(g).Requests) })
		each(name+"_limits_"+unit, "The sum of the Pods' limits.", func(g v1alpha1.UsageGroup) *float64 { return new(of(g).Limits) })
		each(name+"_requests_quota_"+unit, "The quota for requests.", func(g v1alpha1.UsageGroup) *float64 { return of(g).RequestsQuota })
		each(name+"_limits_quota_"+unit, "The quota for limits.", func(g v1alpha1.UsageGroup) *float64 { return of(g).LimitsQuota })
		each(name+"_containers_without_limit", "Containers that have no limit.", func(g v1alpha1.UsageGroup) *float64 {
			return new(float64(of(g).ContainersWithoutLimit))
		})
	}
	resource("cpu", "cores", func(g v1alpha1.UsageGroup) v1alpha1.ResourceUsage { return g.CPU })
	resource("memory", "bytes", func(g v1alpha1.UsageGroup) v1alpha1.ResourceUsage { return g.Memory })

	families, err := registry.Gather()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
