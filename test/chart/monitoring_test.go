package chart_test

import "testing"

func TestMonitoringShipsTheFilesUnchanged(t *testing.T) {
	r := render(t, least+"serviceMonitor: {enabled: true, labels: {release: prometheus}}\n"+
		"prometheusRule: {enabled: true}\ndashboard: {enabled: true}")
	r.has("PrometheusRule/stackbridge", ".spec", read(t, chart, "files/alerts.yaml"))
	r.has("PrometheusRule/stackbridge", ".metadata.labels.release", "null")
	r.has("ConfigMap/stackbridge-dashboard", ".metadata.labels.grafana_dashboard", `"1"`)
	if r.get("ConfigMap/stackbridge-dashboard", ".data.*") != read(t, chart, "files/dashboard.json") {
		t.Error("the dashboard differs from its file")
	}

	const monitor, service = "ServiceMonitor/stackbridge", "Service/stackbridge-metrics"
	r.has(monitor, ".metadata.labels.release", "prometheus")
	r.has(monitor, ".spec.endpoints[0].port", r.text(service, ".spec.ports[0].name"))
	labels := r.get(service, ".metadata.labels").(map[string]any)
	for key, value := range r.get(monitor, ".spec.selector.matchLabels").(map[string]any) {
		if labels[key] != value {
			t.Errorf("the Service lacks the label %s=%s", key, value)
		}
	}
	if job := labels[r.text(monitor, ".spec.jobLabel")]; job != "stackbridge" {
		t.Errorf("the alerts look for the job stackbridge, not %v", job)
	}
}

func TestNothingFromOutsideLeadsToTheMetrics(t *testing.T) {
	r := render(t, least+"service: {type: LoadBalancer}\ningress: {enabled: true, hosts: [{host: example.com}]}")
	r.has("ConfigMap/stackbridge", ".data.STACKBRIDGE_METRICS_LISTEN", `":9090"`)
	r.has(deployment, server+".ports", "[{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]")
	r.has("Ingress/stackbridge", "..service.name", "stackbridge")
	r.has("Service/stackbridge", ".spec.ports[*].targetPort", "http")
	r.has("Service/stackbridge-metrics", ".spec.type", "ClusterIP")
	r.has("Service/stackbridge-metrics", ".spec.ports[*].targetPort", "metrics")
}
