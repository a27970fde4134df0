package environment

import (
	"fmt"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
)

const readerAndSettings = `{"apiVersion": "stackbridge.dev/v1alpha1", "kind": "Stack", "metadata": {"name": "shop"}, "spec": {
  "parameters": {"setting": {"type": "string"}, "tag": {"type": "string"}},
  "sources": {"charts": {"oci": {"url": "oci://registry.example.com/charts"}}},
  "components": {
    "settings": {"manifests": {"objects": {"settings": {
      "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"values.yaml": "${{ params.setting }}"}}}}},
    "api": {"helm": {"source": "charts", "chart": "api", "version": "1.0.0", "values": {"tag": "${{ params.tag }}"},
      "release": {"valuesFrom": [{"kind": "ConfigMap", "name": "settings"}]}}}}}}`

func TestWhatAFailedReleaseReadsSharesTheBlame(t *testing.T) {
	documents := func(revision int, setting, tag string) aside.Documents {
		return aside.Documents{Revision: revision, Stack: []byte(readerAndSettings), Environment: fmt.Appendf(nil,
			`{"apiVersion": "stackbridge.dev/v1alpha1", "kind": "Environment", "metadata": {"name": "prod"},
			  "spec": {"stack": "shop", "parameters": {"setting": %q, "tag": %q}}}`, setting, tag)}
	}
	history := []aside.Documents{documents(1, "good", "1"), documents(2, "broken", "1"), documents(3, "broken", "2")}
	failed := request{}.withDocuments(history[2])
	failed.inputs.Cluster = []byte(`{"apiVersion": "stackbridge.dev/v1alpha1", "kind": "Cluster", "metadata": {"name": "local"},
	  "spec": {"tenants": ["default"], "artifactURL": "https://stackbridge.example.com"}}`)
	var p reconcile
	var err error
	if p.Plan, err = resolve.Plan(failed.Revision, failed.inputs); err != nil {
		t.Fatal(err)
	}

	report := engine.Report{Components: []v1alpha1.ComponentStatus{{Name: "api", Phase: v1alpha1.PhaseFailed}}}
	failure := p.failure(t.Context(), failed, engine.Decision{Report: report})
	failure.Evidence = func() string { return "" }
	outcome := aside.Undo{Stored: history[2], History: history}.Blame(failure)
	if got := fmt.Sprint(outcome.Fields.Status(), outcome.Kept); got != "[spec.parameters.setting] [3]" {
		t.Errorf("it sets aside and keeps %s", got)
	}
}
