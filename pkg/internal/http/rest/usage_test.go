package rest

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestAnUnreadClusterGivesNoFigures(t *testing.T) {
	f := newFixture(t)
	f.populate()
	for _, tenant := range []string{"pay", "*"} {
		route := "GET /api/v1/tenants/" + tenant + "/usage"
		u := decode[v1alpha1.Usage](t, f.must(200, route+"?by=tenant", ""))
		if len(u.Groups) != 0 || len(u.Warnings) != 1 || len(u.Unread) != 1 || u.Unread[0].Name != "preprod" {
			t.Errorf("got %+v", u)
		}
		text := f.must(200, route+"/metrics?by=tenant", "").Body.String()
		if strings.Count(text, "# TYPE") != 1 || !strings.HasSuffix(text, "stackbridge_usage_unread_environments{by=\"tenant\"} 1\n") {
			t.Errorf("got %s", text)
		}
	}
	expectError(t, f.send("GET "+ours+"/usage/metrics?by=pod", nil, "Accept", "text/plain"), 422, "by must be")
}

func TestUsageMetricsKeepTextAsText(t *testing.T) {
	text, err := exposition(&v1alpha1.Usage{By: "annotation:product", Groups: []v1alpha1.UsageGroup{{
		UsageKey: v1alpha1.UsageKey{Cluster: "local", Value: "a\"} 1\nb"}, Pods: 7,
		CPU:    v1alpha1.ResourceUsage{Requests: 0.5, Limits: 2, LimitsQuota: new(4.0)},
		Memory: v1alpha1.ResourceUsage{Requests: 64, RequestsQuota: new(128.0), ContainersWithoutLimit: 3},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	const labels = `{by="annotation:product",cluster="local",environment="",tenant="",value="a\"} 1\nb"}`
	got := strings.ReplaceAll(string(text), labels, "")
	for _, want := range []string{
		"pods 7", "cpu_requests_cores 0.5", "cpu_limits_cores 2", "cpu_limits_quota_cores 4",
		"memory_requests_bytes 64", "memory_requests_quota_bytes 128", "memory_containers_without_limit 3",
	} {
		if !strings.Contains(got, "\nstackbridge_usage_"+want+"\n") {
			t.Errorf("%s is not in %s", want, text)
		}
	}
	if strings.Contains(got, "cpu_requests_quota") {
		t.Errorf("a quota that is not set has a series: %s", text)
	}
}
