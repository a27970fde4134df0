package sensitive_test

import (
	"encoding/json"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

func FuzzAnyTextCanBeMasked(f *testing.F) {
	for _, seed := range []string{
		"password: a\n---\n---\n", "- &a [*a, token]\n", `{"token":"`, "a://b:c@d?pw=",
		"kind: Secret\ndata:\n {{", "${{ params.x ? 'a' : vars.f( }}", "--token '",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data, _ := json.Marshal(map[string]any{"a": text, "token": text, "vars": map[string]any{"f": text}})
		masker := sensitive.Known{}.Learn(plain.Decode(data)).Masker()
		masker.Message(text)
		for _, left := range sensitive.Find(plain.Decode(masker.JSON(data))) {
			t.Errorf("%s still holds %s", left.Field(), left.Kind)
		}
	})
}
