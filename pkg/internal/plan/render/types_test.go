package render

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func TestEveryTypeHasARenderer(t *testing.T) {
	for _, name := range model.Types() {
		if renderers[model.Type(name)] == nil {
			t.Errorf("renderers lacks the type %s", name)
		}
	}
	if len(renderers) != len(model.Types()) {
		t.Errorf("there are %d renderers for the types %v", len(renderers), model.Types())
	}
}
