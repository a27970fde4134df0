package rest

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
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
