package model

import "testing"

func TestAProblemKeepsItsPartsApart(t *testing.T) {
	const where = "Environment/dev"
	for _, want := range []struct {
		in                                  input
		fault, remedy, environment, message string
	}{
		{
			in:    component("helm: {" + chart + "}").withEnv("targetNamespace: kube-system"),
			fault: "the namespace kube-system is reserved for the cluster", remedy: "choose another with spec.targetNamespace",
			message: "the namespace kube-system is reserved for the cluster; choose another with spec.targetNamespace",
		},
		{
			// A user's text has the separator too.
			in:     component(`timeout: "${{ 'a; b' }}", helm: {` + chart + "}"),
			fault:  `"a; b" is not a duration`,
			remedy: "write minutes, or a number with s, m or h, such as 90s or 1h30m", environment: where,
			message: `"a; b" is not a duration; write minutes, or a number with s, m or h, such as 90s or 1h30m (for Environment/dev)`,
		},
		{
			// The error is wrapped.
			in:    component(`vars: {a: "x${{ [1] }}"}, helm: {` + chart + "}"),
			fault: "${{ [1] }}: a list cannot be part of a string", remedy: `use join(",") or json.encode()`, environment: where,
			message: `${{ [1] }}: a list cannot be part of a string; use join(",") or json.encode() (for Environment/dev)`,
		},
	} {
		_, problems := validate(want.in.files()...)
		if len(problems) != 1 {
			t.Fatalf("want one problem, got %v", problems)
		}
		if p := problems[0]; p.Fault != want.fault || p.Remedy != want.remedy ||
			p.Environment != want.environment || p.Message != want.message {
			t.Errorf("got %#v, want the parts of %q", p, want.message)
		}
	}
}
