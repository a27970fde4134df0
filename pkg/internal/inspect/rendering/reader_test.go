package rendering

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
)

func TestAViewersGuessAtASecretIsNotConfirmed(t *testing.T) {
	const word = "quixoticzephyr"
	object := func(kind, fields string) *unstructured.Unstructured {
		content := map[string]any{"apiVersion": "v1", "kind": kind, fields: map[string]any{"a": word}}
		return stored(&unstructured.Unstructured{Object: content})
	}
	q := renderer.Query{APIVersion: "v1", Kind: kindConfigMap, Namespace: "dev", Name: "settings"}
	for _, restricted := range []bool{false, true} {
		r := reader{restricted: restricted, answers: map[renderer.Query]answer{}}
		r.release.ValuesFrom = []string{idOf(q)}
		r.made = made{idOf(q): object(kindConfigMap, "data")}
		r.site.secrets = func() (knownSecrets, error) {
			return know([]unstructured.Unstructured{*object(kindSecret, "stringData")}), nil
		}
		got, err := r.decoyed(t.Context(), q)
		if err != nil || strings.Contains(string(got), word) != restricted || r.metSecret() == restricted {
			t.Errorf("restricted is %t, and it reads %s, %v", restricted, got, err)
		}
	}
}
