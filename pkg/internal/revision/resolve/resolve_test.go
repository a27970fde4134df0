package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func stored(kind, spec string) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"stackbridge.dev/v1alpha1","kind":%q,"metadata":{"name":"shop"},"spec":{%s}}`, kind, spec)
}

// inputs has a stack of ten components.
func inputs(version, domain string) store.Inputs {
	components := make([]string, 10)
	for i := range components {
		components[i] = fmt.Sprintf(`"c%d":{"helm":{"source":"charts","chart":"c%[1]d","version":%q,`+
			`"values":{"host":"${{ self.name }}.${{ params.domain }}","resources":{"requests":{"cpu":"100m"}}}}}`, i, version)
	}
	return store.Inputs{
		Stack: stored("Stack", `"parameters":{"domain":{"type":"string"}},`+
			`"sources":{"charts":{"oci":{"url":"oci://registry.example.com/charts"}}},`+
			`"components":{`+strings.Join(components, ",")+"}"),
		Environment: stored("Environment", fmt.Sprintf(`"stack":"shop","parameters":{"domain":%q}`, domain)),
		Cluster:     model.LocalCluster().JSON(),
	}
}

func TestAKeptStackCarriesNothingOver(t *testing.T) {
	for _, test := range [][2]string{{"1.0.0", "a.example"}, {"1.0.0", "b.example"}, {"2.0.0", "b.example"}, {"1.0.0", "a.example"}} {
		resolved, err := resolve.Model(store.Revision{}, inputs(test[0], test[1]))
		if err != nil {
			t.Fatal(err)
		}
		helm := resolved.Components[0].Helm
		if tag, values := helm.Source.OCI.Reference.Tag, string(helm.Release.Values.Raw); tag != test[0] ||
			!strings.Contains(values, "c0."+test[1]) {
			t.Errorf("%s gives %s and %s", test, tag, values)
		}
	}
}

// BenchmarkPlan is what the controller does for each environment of a stack that has changed.
func BenchmarkPlan(b *testing.B) {
	in := inputs("1.0.0", "example.com")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := resolve.Plan(store.Revision{}, in); err != nil {
			b.Fatal(err)
		}
	}
}
