package cli

import (
	"os"
	"strings"
	"testing"
)

func TestConvertPrintsValidDocumentsAndWhatIsLeft(t *testing.T) {
	sh := newShell(t)
	grant := `configServers: [{tenants: [default], ` +
		`urls: ["http://cloud-config-server.shop-dev.svc:8888", "https://config.example.com:8888"]}]`
	documents := sh.run(0, "convert -f ../internal/movein/convert/testdata").
		complains(grant, "Stop cloud-config-operator", "stackbridge adopt shop-prd").stdout
	sh.run(0, "validate -f -", documents).prints("Valid: 1 stack, 2 environments, 0 clusters")

	cluster := documents +
		"---\napiVersion: stackbridge.dev/v1alpha1\nkind: Cluster\nmetadata: {name: local}\nspec:\n  tenants: [default]\n"
	sh.run(2, "validate -f -", cluster).complains("does not let the tenant default ask https://config.example.com:8888")
	sh.run(0, "validate -f -", cluster+"  "+grant)

	sh.run(2, "convert -f -", documents).prints().complains("holds no CloudConfig")
	sh.run(2, "convert -f - --target-namespace Prod").prints().complains("--target-namespace")
}

func TestOperatorExampleHasAnSCCOnlyWhenAsked(t *testing.T) {
	const example, scc = "../../examples/operator", "kind: SecurityContextConstraints"
	sh := newShell(t)
	if strings.Contains(sh.run(0, "render -f "+example).stdout, scc) {
		t.Error("the SCC is on by default")
	}
	shared, err := os.ReadFile(example + "/shared.yaml")
	if err != nil {
		t.Fatal(err)
	}
	sh.run(0, "render -f - -f "+example+"/cluster.yaml", string(shared)+"    openshift: true\n").mentions(scc, "type: MustRunAsNonRoot")
}
