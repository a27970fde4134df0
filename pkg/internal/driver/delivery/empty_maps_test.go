package delivery

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestOnlyAMapThatChangesItsShapeCostsAFurtherWrite(t *testing.T) {
	for _, c := range []struct {
		live, want      string
		replace, nulled bool
	}{
		{`{"a":{"b":1}}`, `{"a":{"b":2},"c":{}}`, false, false},
		{`{"a":{"b":1},"c":1}`, `{"a":{"d":1}}`, false, false},
		{`{"a":{},"b":null,"c":[1]}`, `{"a":{},"b":null,"c":[]}`, false, false},
		{`{"a":{"b":{"c":1}}}`, `{"a":{"b":{}}}`, true, false},
		{`{"a":{"b":1}}`, `{"a":null}`, true, false},
		{`{"a":{"b":null}}`, `{"a":{"b":{}}}`, true, true},
	} {
		live := &helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: []byte(c.live)}}}
		want := manifest{Spec: []byte(`{"values":` + c.want + `}`)}
		if replace, nulled := want.needsReplacing(live, syncManager), want.nulled(live); replace != c.replace || nulled != c.nulled {
			t.Errorf("from %s to %s: needs replacing: %t, is nulled: %t", c.live, c.want, replace, nulled)
		}
	}
}
