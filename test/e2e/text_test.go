package e2e_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestChartThatFailsWithANULFailsAlone(t *testing.T) {
	broken := parallelEnv(t)
	broken.UseOwnServer(sandbox.ServerOptions{})
	other := broken.Sibling()
	other.Components["app"] = overlay("")
	dir := t.TempDir()
	harness.Check(t, os.CopyFS(dir, os.DirFS(rig.Chart)))
	harness.Check(t, os.WriteFile(filepath.Join(dir, "templates", "fail.yaml"), []byte(`{{ fail "before\x00after" }}`), 0o600))
	harness.Check(t, rig.PushChart(t.Context(), dir, broken.Name, "1.0.0"))
	broken.Sources["oci"] = `{oci: {url: "oci://` + rig.Registry + "/" + broken.Name + `", insecure: true}}`
	broken.Components["app"] = chart("")

	failing := broken.Apply("--wait")
	other.Deploy()
	failing.Exits(harness.Failed).Says("before", "after")
	contains(t, "the stored message", broken.Status().Component("app").Message, "before\x00after")
	broken.SetSecret("password", "typed")

	broken.Server.Stop()
	other.Kubectl("delete", "kustomization/app")
	harness.Check(t, broken.Server.Start(t.Context()))
	other.First("kustomization/app", harness.After(other.First("kustomization/app", harness.Gone)), harness.Ready)

	response, err := http.Get(broken.Server.MetricsURL + "/metrics")
	harness.Check(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	contains(t, "the metrics", string(metrics), "stackbridge_database_up 1")
	contains(t, "the metrics", string(metrics), `phase="Failed"} 1`)
}
