package app_test

import (
	"os"
	"strings"
	"testing"
)

// A folder that the linter's rules do not name could import anything.
func TestEachFolderHasItsPlaceInTheLayers(t *testing.T) {
	folders, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	for file, mention := range map[string]string{".golangci.yml": "pkg/internal/NAME", "docs/architecture.md": "| `NAME` |"} {
		text, err := os.ReadFile("../../../" + file)
		if err != nil {
			t.Fatal(err)
		}
		for _, folder := range folders {
			if name := folder.Name(); !strings.Contains(string(text), strings.Replace(mention, "NAME", name, 1)) {
				t.Errorf("%s does not have the folder %s", file, name)
			}
		}
	}
}
