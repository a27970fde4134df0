package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
)

const (
	fluxSource = `{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "OCIRepository", "metadata": {"name": "api"%s},
		"spec": {"url": "oci://registry.example.com/charts/api", "ref": {"tag": "1.0.0"}}}`
	fluxRelease = `{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "api"%s},
		"spec": {"chartRef": {"kind": "OCIRepository", "name": "api"}, "values": {"replicas": %d}}}`
)

func TestImportPrintsValidDocumentsAndWhatIsLeft(t *testing.T) {
	sh := newShell(t)
	grants := []string{"tenants: [team]\n", "secrets: [{tenants: [team], namespaces: [flux-system]}]"}
	documents := sh.run(0, "import -f ../internal/movein/importer/testdata/shop.yaml -n team --stack store --cluster eu").
		mentions("name: store", "targetNamespace: shop-prod").complains(grants...).
		complains("artifactURL", "stackbridge adopt shop-prod -n team").stdout
	cluster := "---\napiVersion: stackbridge.dev/v1alpha1\nkind: Cluster\nmetadata: {name: eu}\nspec:\n  " + strings.Join(grants, "  ")
	sh.run(0, "validate -f -", documents, cluster).prints("Valid: 1 stack, 2 environments, 1 cluster")
	sh.run(2, "import -f -", documents).prints().complains("no HelmRelease, Kustomization or Helm release was found")
}

func TestImportOfStagesFromFiles(t *testing.T) {
	sh := newShell(t)
	dir := folder(t, map[string]string{
		"source.json": fmt.Sprintf(fluxSource, ""),
		"dev.json":    fmt.Sprintf(fluxRelease, "", 1), "prod.json": fmt.Sprintf(fluxRelease, "", 3),
		"base/kustomization.yaml": "",
	})
	line := fmt.Sprintf("import -f %s/source.json --stage dev=%[1]s/dev.json --stage prod=%[1]s/prod.json", dir)
	sh.run(2, line).prints().complains("metadata.namespace: is not given", "--target-namespace")
	sh.run(0, line+" --target-namespace shop").mentions("cluster: prod", "replicas: 3").
		complains("each needs its own cluster", "the Cluster dev has")
	sh.run(2, "import -f "+dir).prints().complains("flux build kustomization NAME --path "+dir+"/base", "kustomize build "+dir+"/base")
}

func TestImportRefusesBadFlags(t *testing.T) {
	sh := newShell(t)
	for flags, complaint := range map[string]string{
		"--kubeconfig none":                           "say what to import",
		"--kubeconfig none -f -":                      "do not go with -f",
		"--kubeconfig none -l a --target-namespace b": "is for files",
		"--kubeconfig none -l a --chart-repository b": "CHART=URL",
		"--kubeconfig none -l a":                      "kubeconfig:",
		"-f - --from-namespace Shop":                  `"Shop" is not a name`,
		"-f - --stack a--b":                           "--stack",
		"-f - -l =":                                   "--selector",
		"-f - --trust-parent apps":                    "NAMESPACE/NAME",
		"--stage dev":                                 "NAME=PATH",
	} {
		sh.run(2, "import "+flags).prints().complains(complaint)
	}
}

func helmSecret(name, values string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprintf(writer, `{"name": %q, "namespace": "shop", "info": {"status": "deployed"}, `+
		`"chart": {"metadata": {"name": "postgres", "version": "1.2.3"}}, "config": %s}`, name, values)
	_ = writer.Close()
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf(`{"metadata": {"name": "sh.helm.release.v1.%s.v1", "namespace": "shop", `+
		`"labels": {"owner": "helm", "name": %[1]q, "version": "1"}}, "data": {"release": %q}}`,
		name, encode([]byte(encode(packed.Bytes()))))
}

// oldCluster serves HelmReleases only in a beta version, and only to those who ask within a namespace.
func oldCluster(t *testing.T, secretsAllowed bool) (kubeconfig string) {
	const inShop = `, "namespace": "shop"`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		answer := func(items ...string) { fmt.Fprintf(w, `{"items": [%s]}`, strings.Join(items, ",")) }
		selector := r.URL.Query().Get("labelSelector")
		switch path := r.URL.Path; {
		case r.Method != http.MethodGet:
			t.Errorf("import sends %s %s", r.Method, path)
		case path == "/apis/helm.toolkit.fluxcd.io/v2beta2/helmreleases", strings.HasSuffix(path, "/secrets") && !secretsAllowed:
			w.WriteHeader(http.StatusForbidden)
		case path == "/apis/helm.toolkit.fluxcd.io/v2beta2/namespaces/shop/helmreleases":
			answer(fmt.Sprintf(fluxRelease, inShop, 2))
		case path == "/apis/source.toolkit.fluxcd.io/v1/ocirepositories":
			answer(fmt.Sprintf(fluxSource, inShop))
		case strings.HasSuffix(selector, "name in (db)"):
			answer(helmSecret("db", `{"password": "hunter2"}`))
		case strings.HasPrefix(selector, "owner=helm") && strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata"):
			answer(helmSecret("api", "{}"), helmSecret("db", "{}"))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return folder(t, map[string]string{
		"config": `{clusters: [{name: a, cluster: {server: "` + server.URL + `"}}], contexts: [{name: old, context: {cluster: a}}]}`,
	}) + "/config"
}

func TestImportFromACluster(t *testing.T) {
	sh := newShell(t)
	const line = "import --from-namespace shop --context old --kubeconfig "
	kubeconfig := oldCluster(t, true)
	sh.run(0, line+kubeconfig).mentions("replicas: 2").
		complains("Release shop/db: Helm does not record", "only those in the given ones").hides("hunter2")
	sh.run(0, line+kubeconfig+" --chart-repository postgres=https://charts.example.com").
		mentions("name: db-values", "version: 1.2.3").hides("hunter2").
		complains("helm get values db -n shop --kubeconfig "+kubeconfig+" --kube-context old -o yaml)",
			"kubectl create secret generic db-values -n shop", "--from-file=values.yaml=/dev/stdin")
	sh.run(0, line+oldCluster(t, false)).mentions("replicas: 2").complains("so releases that Helm alone has made are not found")
}

func TestNoSecretIsMadeIfHelmFails(t *testing.T) {
	var steps strings.Builder
	sayLeftToDo(&steps, &importFlags{}, importer.Result{Values: []importer.Values{{Namespace: "shop", Release: "db", Secret: "db-values"}}})
	command := regexp.MustCompile(`.*helm get values.*`).FindString(steps.String())
	for helm, want := range map[string]string{`printf '%s\n' 'a: "1\n%s *"' 'b: 2'`: `a: "1\n%s *"` + "\nb: 2\n", "return 1": ""} {
		secret := filepath.Join(t.TempDir(), "secret")
		err := exec.CommandContext(t.Context(), "sh", "-c", "helm() { "+helm+`; }; kubectl() { cat >"$0"; };`+command, secret).Run()
		got, unmade := os.ReadFile(secret)
		if fails := want == ""; string(got) != want || (err != nil) != fails || os.IsNotExist(unmade) != fails {
			t.Errorf("with a helm that does %q, %s gives %q, %v, %v", helm, command, got, err, unmade)
		}
	}
}
