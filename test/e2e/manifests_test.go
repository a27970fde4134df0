package e2e_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// configMaps is a manifests component with a ConfigMap of each name.
func configMaps(data string, names ...string) string {
	for i, name := range names {
		names[i] = fmt.Sprintf("%s: {apiVersion: v1, kind: ConfigMap, data: {%s}}", name, data)
	}
	return "{manifests: {objects: {" + strings.Join(names, ", ") + "}}}"
}

func TestManifestsAreAppliedPrunedAndRolledBack(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	// Flux pulls over TLS, from an authority that it knows only from the Cluster.
	server, err := url.Parse(env.Server.URL)
	harness.Check(t, err)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(server))
	defer front.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	env.Configure(harness.Fields{
		"artifactURL": strconv.Quote(front.URL),
		"artifactCA":  strconv.Quote(string(authority)),
	}).Exits(harness.Done)

	const login = "secret/stackbridge-artifacts"
	env.Components["plain"] = configMaps(`number: "004", word: "yes", variable: "${X}"`, "kept", "dropped")
	env.Deploy()
	for key, want := range map[string]string{"number": "004", "word": "yes", "variable": "${X}"} {
		equal(t, key, env.Live("configmap/kept").Field("data."+key), want)
	}

	first := env.Live(login).GetUID()
	env.Kubectl("delete", login, "--wait=false")
	env.First(login, func(e harness.Event) bool { return e.GetUID() != first })

	env.Components["plain"] = configMaps(`number: "005"`, "kept")
	env.Deploy()
	equal(t, "after a change", env.Live("configmap/kept").Field("data.number"), "005")
	env.Absent("configmap/dropped")

	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	equal(t, "after a rollback", env.Live("configmap/dropped").Field("data.number"), "004")

	env.Stackbridge("resume", env.Name).Exits(harness.Done)
	env.Deploy()
	front.Close()
	env.Components["plain"] = configMaps(`number: "006"`, "kept")
	env.Apply().Exits(harness.Done)
	harness.Eventually(t, "why to name the address", func() bool { return env.Why()["plain"].Reason == "UnreachableServer" })
	env.Delete().Exits(harness.Done)
}

func TestTheReplicaThatIsLeftServesManifests(t *testing.T) {
	env := parallelEnv(t)
	active, _ := env.UseReplicas()
	env.Components["plain"] = configMaps(`by: first`, "kept")
	env.Deploy()

	active.Stop()
	env.Components["plain"] = configMaps(`by: second`, "kept")
	env.Deploy()
	equal(t, "after the handover", env.Live("configmap/kept").Field("data.by"), "second")
}
