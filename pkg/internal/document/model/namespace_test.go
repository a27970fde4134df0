package model

import (
	"fmt"
	"testing"
)

func TestPodSecurityCanOnlyBeTightened(t *testing.T) {
	const refused, privileged = "refused", ", privilegedTenants: [default]"
	labels := func(label string) string {
		if label == "" {
			return "namespace: {}"
		}
		return "namespace: {labels: {" + podSecurityPrefix + label + "}}"
	}
	// want is the least level, and the label.
	for _, test := range []struct{ tenant, cluster, rights, want string }{
		{"", "", "", "baseline/"},
		{"enforce: restricted", "", "", "restricted/"},
		{"enforce: privileged", "", "", refused},
		{"enforce: strict", "", "", refused},
		{"enforce-version: v1.0", "", "", refused},
		{"enforce-version: latest", "", "", "baseline/"},
		{"warn: restricted", "", "", "baseline/"},
		{"audit: privileged", "", "", refused},
		{"exempt: all", "", "", refused},
		{"enforce: restricted", "enforce: baseline", "", "/restricted"},
		{"enforce: baseline", "enforce: restricted", "", refused},
		{"", "enforce: privileged", "", "/privileged"},
		{"", `enforce: "${{ env.name == 'agents' ? 'privileged' : null }}"`, "", "baseline/"},
		{"enforce: restricted", "enforce: null", "", "restricted/"},
		{"", "", privileged, "/"},
		{"enforce: privileged", "", privileged, "/privileged"},
		{"enforce: privileged", "enforce: baseline", privileged, "/baseline"},
	} {
		in := input{env: labels(test.tenant), cluster: "{tenants: [default], " + labels(test.cluster) + test.rights + "}"}
		resolved, problems := validate(in.files()...)
		if test.want == refused {
			wantOne(t, problems, "is for privileged tenants")
		} else if problems != nil {
			t.Errorf("%+v: %v", test, problems)
		} else if ns := resolved[0].Namespace; fmt.Sprint(ns.PodSecurity, "/", ns.Labels[LabelEnforce]) != test.want {
			t.Errorf("%+v gives %+v", test, ns)
		}
	}
}
