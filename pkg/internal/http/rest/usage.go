package rest

import (
	"bytes"
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) usageRoutes() {
	answer(s, operation("usage", "GET /tenants/{tenant}/usage", "Sum the CPU and memory that Pods claim; with the tenant *, everywhere"),
		func(ctx context.Context, in *usageInput) (*v1alpha1.Usage, error) {
			return s.session(ctx).Usage(ctx, in.usageRequest())
		})
	scrape := operation("usageMetrics", "GET /tenants/{tenant}/usage/metrics", "Read the usage in Prometheus' text format")
	scrape.Responses = map[string]*huma.Response{"200": {
		Description: "OK", Content: map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}},
	}}
	register(s, scrape, s.usageMetrics)
}

type usageInput struct {
	request
	By          string `query:"by" default:"environment" doc:"environment, tenant, label:KEY or annotation:KEY."`
	Environment string `query:"environment" doc:"Counts only this environment."`
	Selector    string `query:"selector" doc:"Counts only the environments with these labels."`
}

func (in *usageInput) usageRequest() service.UsageRequest {
	return service.UsageRequest{Tenant: in.tenant, Environment: in.Environment, Selector: in.Selector, By: in.By}
}

type metricsOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (s *Server) usageMetrics(ctx context.Context, in *usageInput) (*metricsOutput, error) {
	request := in.usageRequest()
	// A cluster that is away then takes its own series with it, and lowers no other.
	request.PerCluster = true
	usage, err := s.session(ctx).Usage(ctx, request)
	if err != nil {
		return nil, err
	}
	text, err := exposition(usage)
	return &metricsOutput{string(expfmt.NewFormat(expfmt.TypeTextPlain)), text}, err
}

// exposition gives usage in Prometheus' text format.
func exposition(usage *v1alpha1.Usage) ([]byte, error) {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		g := prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "stackbridge_usage_" + name, Help: help, ConstLabels: prometheus.Labels{"by": usage.By},
		}, labels)
		registry.MustRegister(g)
		return g
	}
	unread := gauge("unread_environments", "Environments that are not counted, because their cluster cannot be read.")
	unread.WithLabelValues().Set(float64(len(usage.Unread)))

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
