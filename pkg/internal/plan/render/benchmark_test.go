package render_test

import (
	"bytes"
	"fmt"
	"testing"
)

// BenchmarkRender goes all the way from YAML to the plan.
func BenchmarkRender(b *testing.B) {
	for _, size := range []int{20, 200} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			documents := layered(size)
			b.ReportAllocs()
			for b.Loop() {
				plan(b, resolve(b, documents))
			}
		})
	}
}

// layered is a stack in levels of four, where each component has its own chart, expressions, and an output to read.
func layered(size int) []byte {
	documents := bytes.NewBufferString(`
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: dev}
spec: {stack: shop, parameters: {domain: example.com}}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  parameters:
    domain: {type: string}
    replicas: {type: integer, minimum: 0, default: 1}
  sources:
    charts: {oci: {url: "oci://registry.example.com/charts"}}
  templates:
    backend:
      outputs:
        host: ${{ self.name }}.${{ env.namespace }}.svc
      helm:
        source: charts
        version: 1.4.0
        values:
          replicaCount: ${{ params.replicas }}
          host: ${{ self.name }}.${{ env.name }}.${{ params.domain }}
          resources: {requests: {cpu: 100m, memory: 128Mi}}
  components:
`)
	for i := range size {
		fmt.Fprintf(documents, "    c%d:\n      extends: backend\n      helm:\n        chart: c%[1]d\n", i)
		if i >= 4 {
			fmt.Fprintf(documents, "        values:\n          upstream: ${{ components.c%d.outputs.host }}\n      dependsOn: [c%[1]d]\n",
				i-4)
		}
	}
	return documents.Bytes()
}
