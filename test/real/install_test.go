package real_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

const (
	// The example names the first version.
	firstVersion, nextVersion = "0.1.0", "0.1.1"
	oldCatalog                = "web 1.0, api 1.0\ncoffee: 9.00\ntea: 4.50\n"
	newCatalog                = "web 1.1, api 1.1\ncoffee from Ethiopia: 9.00\ntea from Assam: 4.50\n"
)

// installation is examples/flux-install, running the shop. It has a database schema of its own, so it
// knows none of the environments of the rig's server, which serves no custom resources.
type installation struct {
	*testing.T
	state harness.StateBranch
	// home has the server's Pods, and dev the shop. The commands of both go to the installed server.
	home, dev *harness.Env
	api, shop string
	// orders is how many the shop has taken.
	orders int
}

func TestInstalledServerRunsTheShopWithoutLosingARequest(t *testing.T) {
	t.Parallel()
	i := install(t)
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"deploying the shop", i.deployShop},
		{"serving a custom resource", i.serveResource},
		{"rendering a diff", i.diffRendered},
		{"upgrading the shop", i.upgradeShop},
		{"upgrading stackbridge", i.upgradeServer},
		{"rolling the shop back", i.rollBackShop},
	} {
		t.Log(step.name)
		step.run()
	}
}

// pushImage runs "make image". The node finds registry.example.com's images in the rig's registry.
func pushImage(version string) error {
	push := exec.Command("make", "-C", "../..", "image", "PUSH=1",
		"IMAGE="+rig.Registry+"/stackbridge", "VERSION="+version, "PLATFORMS=linux/"+runtime.GOARCH)
	if output, err := push.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", push, err, output)
	}
	return nil
}

var pushFirstImage = sync.OnceValue(func() error { return pushImage(firstVersion) })

func makeChart(t *testing.T, version string) harness.Dist {
	t.Helper()
	return harness.MakeDist(t, "IMAGE=registry.example.com/stackbridge", "VERSION="+version, "PLATFORMS=")
}

func install(t *testing.T) *installation {
	i := &installation{T: t, home: rig.NamedEnv(t, harness.Direct, "stackbridge")}
	showLogsOnFailure(t, i.home.Name, "app.kubernetes.io/name")
	harness.Check(t, pushFirstImage())
	i.state = rig.NamedEnv(t, harness.Direct, "platform").PrepareInstallation(makeChart(t, firstVersion))
	// Other tests' custom resources are left to their own servers.
	i.state.Edit("values.yaml", "envs:\n", "envs:\n  - {name: STACKBRIDGE_RESOURCE_SELECTOR, value: installed}\n")
	i.state.Push()
	i.api = i.home.ServiceURL("stackbridge", 8080)
	i.home.AwaitAnswer(i.api+"/readyz", "ok")
	i.home.Variables = []string{"STACKBRIDGE_SERVER=" + i.api, "STACKBRIDGE_TOKEN=" + i.state.Token}
	i.runs(firstVersion)
	return i
}

// runs checks the version of both replicas.
func (i *installation) runs(version string) {
	replicas := pods(i.home, "app.kubernetes.io/name=stackbridge")
	if len(replicas) != 2 {
		i.Fatalf("want two replicas, got %v", replicas)
	}
	for _, pod := range replicas {
		i.home.Start("kubectl", "exec", "--namespace", i.home.Name, pod, "--", "stackbridge", "version").Exits(0).Says("v" + version + " ")
	}
}

func (i *installation) deployShop() {
	shopDir, dev := rig.Shop(i.T)
	i.dev = dev
	showLogsOnFailure(i.T, i.dev.Name, "app")
	harness.Check(i, rig.PushShopImages(i.Context(), shopDir, io.Discard))
	i.dev.Variables = i.home.Variables
	// With no privileged tenant, Flux has only the chart's role stackbridge-deployer.
	i.dev.ApplyText(rig.ClusterDocument("local", harness.Fields{"privilegedTenants": "[]"})).Exits(harness.Done)
	i.dev.Stackbridge("check").Exits(harness.Done).Says("the server has all that it needs")
	i.dev.Stackbridge("apply", "-f", shopDir, "--wait").Exits(harness.Done)

	i.shop = i.dev.ServiceURL("web", 80)
	i.dev.AwaitAnswer(i.shop, oldCatalog)
	i.order("1.0")
}

// order follows one order from web through api and the database to the worker, and from there through the cache back to web.
func (i *installation) order(workerVersion string) {
	answer, err := i.ordering().send(http.DefaultClient)
	harness.Check(i, err)
	i.orders++
	placed := fmt.Sprintf("order %d, tea: ", i.orders)
	if !strings.Contains(answer, placed) {
		i.Fatalf("want %q, got %q", placed, answer)
	}
	i.dev.AwaitAnswer(fmt.Sprint(i.shop, "/orders/", i.orders), placed+"shipped by worker "+workerVersion)
	i.dev.AwaitAnswer(i.shop, fmt.Sprintf("orders shipped: %d\n", i.orders))
}

func (i *installation) ordering() call {
	return call{method: http.MethodPost, url: i.shop + "/orders?product=tea"}
}

// whileShopping reads and orders without pause during a change. It returns the versions that readers saw.
func (i *installation) whileShopping(change func()) map[string]int {
	reader, buyer := keepCalling(i.T, call{method: http.MethodGet, url: i.shop}), keepCalling(i.T, i.ordering())
	change()
	reader.stop()
	buyer.stop()
	for _, count := range buyer.answers {
		i.orders += count
	}
	return reader.answers
}

// serveResource has source-controller pull plain manifests through the server's Service.
func (i *installation) serveResource() {
	env := rig.NewEnv(i.T, harness.Direct)
	env.Components["settings"] = "{manifests: {objects: {settings: {apiVersion: v1, kind: ConfigMap, data: {from: a resource}}}}}"
	resources := strings.ReplaceAll(env.Text(), "metadata: {", "metadata: {namespace: default, labels: {installed: here}, ")
	env.Feed(resources, "kubectl", "apply", "-f", "-").Exits(0)
	env.First("configmap/settings", harness.Has("data.from", "a resource"))
}

func (i *installation) upgradeShop() {
	seen := i.whileShopping(func() { i.changeShop("set", "dev", "apiTag=1.1", "webTag=1.1", "--wait") })
	if seen["web 1.0, api 1.0"] == 0 || seen["web 1.1, api 1.1"] == 0 {
		i.Errorf("want answers of both versions, got %v", seen)
	}
	i.shows(newCatalog)
	i.order("1.1")
}

func (i *installation) rollBackShop() {
	i.whileShopping(func() { i.changeShop("rollback", "dev", "--wait") })
	i.shows(oldCatalog)
	i.order("1.0")
}

// changeShop runs a command, and waits until the Pods that it replaces have ended.
func (i *installation) changeShop(args ...string) {
	old := pods(i.dev, "app in (web, api, worker)")
	i.dev.Stackbridge(args...).Exits(harness.Done)
	for _, pod := range old {
		i.dev.First(pod, harness.Gone)
	}
}

func (i *installation) shows(catalog string) {
	answer, err := call{method: http.MethodGet, url: i.shop}.send(http.DefaultClient)
	if err != nil || !strings.HasPrefix(answer, catalog) {
		i.Errorf("want %q, got %q (error: %v)", catalog, answer, err)
	}
}

func (i *installation) upgradeServer() {
	harness.Check(i, pushImage(nextVersion))
	i.state.PushChart(makeChart(i.T, nextVersion))
	i.state.Edit("source.yaml", "tag: "+firstVersion, "tag: "+nextVersion)
	oldServers, shop := pods(i.home, "app.kubernetes.io/name=stackbridge"), pods(i.dev, "app")
	dev := i.api + "/api/v1/tenants/default/environments/dev"
	reader := keepCalling(i.T, call{method: http.MethodGet, url: dev + "/status", token: i.state.Token})
	// The value is the one that it has, so this makes no revision.
	const same = `{"parameters": {"apiTag": "1.1"}}`
	writer := keepCalling(i.T, call{method: http.MethodPost, url: dev + "/set", token: i.state.Token, body: same})
	i.whileShopping(func() {
		i.state.Push()
		for _, pod := range oldServers {
			i.home.First(pod, harness.Gone)
		}
	})
	reader.stop()
	writer.stop()
	i.runs(nextVersion)
	for _, pod := range shop {
		i.dev.Live(pod)
	}
}

func pods(env *harness.Env, selector string) []string {
	return strings.Fields(env.Kubectl("get", "pods", "--selector", selector, "--output=name"))
}

// showLogsOnFailure is for Pods that are no part of the rig.
func showLogsOnFailure(t *testing.T, namespace, selector string) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		for _, args := range [][]string{{"get", "events"}, {"logs", "--selector", selector, "--prefix", "--tail=30"}} {
			output, err := rig.Kubectl(context.WithoutCancel(t.Context()), "", append(args, "--namespace", namespace)...)
			t.Logf("kubectl %s in %s (error: %v):\n%s", args[0], namespace, err, output)
		}
	})
}
