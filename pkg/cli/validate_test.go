package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func TestAFolderIsSearchedForDocumentsOnly(t *testing.T) {
	sh := newShell(t)
	const foreign = "kind: Deployment"
	root := folder(t, map[string]string{
		"stack.yaml": shop, "a,b/deep/preprod.YML": preprod, "README.md": foreign,
		".github/ci.yaml": foreign, ".golangci.yml": foreign,
		"charts/api/Chart.yaml": foreign, "charts/api/templates/api.yaml": foreign,
		"deploy/kustomization.yaml": foreign, "deploy/api.json": foreign,
	})
	for link, target := range map[string]string{"loop": root, "again.yaml": "stack.yaml", "dangling": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	sh.run(0, "validate -f "+root+" -f "+root+"/a,b -f "+root+"/stack.yaml").prints("Valid: 1 stack, 1 environment, 0 clusters")
	sh.run(2, "validate -f "+root+"/deploy").complains("deploy holds a kustomization.yaml")
	sh.run(2, "validate -f "+root+"/charts").complains("charts has no .yaml, .yml or .json file")
	sh.run(2, "validate -f "+root+"/absent").complains(`absent": no such file or directory`)
	sh.run(2, "validate -f "+root+"/README.md").complains("README.md:1")
}

func TestTooMuchInputIsRefused(t *testing.T) {
	sh := newShell(t)
	half := strings.Repeat("#", model.MaxInputBytes/2+1)
	sh.run(2, "validate -f - -f "+folder(t, map[string]string{"a.yaml": half}), half).
		complains("a.yaml: the documents are larger than 8 MiB")
}

func TestValidateListsEveryProblem(t *testing.T) {
	sh := newShell(t)
	root := folder(t, map[string]string{
		"shop.yaml":  strings.Replace(shop, "values:", "valeus:", 1),
		"other.yaml": strings.Replace(preprod, "stack: shop", "stack: nowhere", 1),
	})
	sh.run(2, "validate -f "+root).prints().
		complains("the documents have 2 problems", "shop.yaml:9:", `did you mean "values"`, "other.yaml:4:")
}

func TestValidateKnowsTheServersTimeout(t *testing.T) {
	sh := newShell(t)
	slow := shop + "      timeout: 20m\n---\n" + preprod
	sh.run(2, "validate -f -", slow).complains("spec.components.api.timeout")
	sh.env[minutesVariable] = "30"
	sh.run(0, "validate -f -", slow)
	sh.env["STACKBRIDGE_TIMEOUT"] = "10m"
	sh.run(2, "validate -f -", slow)
	sh.run(0, "validate -f - --timeout 1h", slow)
}

func TestRenderPrintsTheSameObjectsInBothFormats(t *testing.T) {
	sh := newShell(t)
	var list struct {
		Kind  string
		Items []map[string]any
	}
	if err := json.Unmarshal([]byte(sh.run(0, "render -f - -o json", both).stdout), &list); err != nil {
		t.Fatal(err)
	}
	documents := strings.Split(sh.run(0, "render -f -", both).mentions(`answer: "yes"`, `code: "004"`, "memory: null").stdout, "---\n")[1:]

	var kinds []string
	for i, document := range documents {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil || !reflect.DeepEqual(object, list.Items[i]) {
			t.Errorf("%s differs from %v (%v)", document, list.Items[i], err)
		}
		kinds = append(kinds, object["kind"].(string))
	}
	want := "List: Namespace ServiceAccount RoleBinding OCIRepository HelmRelease"
	if got := list.Kind + ": " + strings.Join(kinds, " "); got != want {
		t.Errorf("rendered %s, want %s", got, want)
	}
	sh.run(2, "render -f -", shop).prints().complains("there is no Environment")
}
