package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func TestRequiresIsCheckedOffline(t *testing.T) {
	for _, c := range []struct {
		// requires is that of a, b and c.
		requires [3]string
		want     string
	}{
		{[3]string{"b, c, elsewhere", "c, c"}, ""},
		{[3]string{"a"}, "spec.requires[0]: cycle among environments: a -> a;"},
		{[3]string{"b", "elsewhere, c", "b"}, "spec.requires[1]: cycle among environments: b -> c -> b;"},
		{[3]string{"Not_A_Name"}, "spec.requires[0]: "},
		{[3]string{strings.Repeat("b, ", 21)}, "more than 20"},
	} {
		documents := []string{"{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: s}, spec: {}}"}
		for i, list := range c.requires {
			documents = append(documents, fmt.Sprintf(
				"{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %c}, spec: {stack: s, requires: [%s]}}",
				'a'+i, list))
		}
		bundle, problems := model.Parse("", model.File{Data: []byte(strings.Join(documents, "\n---\n"))})
		_, further := bundle.Resolve(0)
		problems = append(problems, further...)
		if len(problems) != min(1, len(c.want)) || !strings.Contains(problems.Error(), c.want) {
			t.Errorf("%q: got %q, want %q", c.requires, problems.Error(), c.want)
		}
	}
}
