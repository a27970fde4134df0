package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/springtest"
)

// postAsCurl gives a reply's status and body. It may run beside the test.
func postAsCurl(t *testing.T, server *harness.Server, path, body string) (int, string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+server.Token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body) // what is cut short fails the test's own checks
	return response.StatusCode, string(reply)
}

func TestEachRefreshRouteTouchesWhatItNames(t *testing.T) {
	prd := parallelEnv(t)
	prd.UseOwnServer(sandbox.ServerOptions{}) // for a Cluster of its own
	config := harness.NewConfigServer(t, springtest.Options{})
	prd.Configure(harness.Fields{"configServers": fmt.Sprintf("[{tenants: [default], urls: [%q]}]", config.URL)}).Exits(harness.Done)
	// publish changes every application, for every profile and label.
	publish := func(version int) {
		for _, branch := range []string{"main", "feature/x"} {
			config.Commit(branch, springtest.Files{
				"all.yml":         "list: [alpha, beta]",
				"alpha.yml":       "name: alpha",
				"beta.yml":        "name: beta",
				"application.yml": fmt.Sprint("version: ", version),
				"deployment.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '${name}'}, data: {version: '${version}'}}",
			})
		}
	}
	version := 0
	publish(version)
	prd.Parameters = harness.Fields{"profile": "{type: string, default: prd}", "label": "{type: string, default: main}"}
	prd.Components["apps"] = fmt.Sprintf(`{springConfig: {server: %q, insecure: true, application: all, appList: list, interval: 0,`+
		` profiles: ["${{ params.profile }}"], label: "${{ params.label }}"}}`, config.URL)
	dev := prd.Sibling()
	dev.Parameters = prd.Parameters
	dev.Spec["stack"] = prd.Name
	dev.Spec["parameters"] = "{profile: dev, label: feature/x}"
	prd.Deploy()
	dev.Deploy()
	root := "/config/" + prd.Name

	// runs checks the versions of alpha and beta in dev, and then in prd.
	runs := func(after, want string) {
		t.Helper()
		var got []string
		for _, env := range []*harness.Env{dev, prd} {
			env.Stackbridge("wait", env.Name).Exits(harness.Done)
			got = append(got, env.Live("configmap/alpha").Field("data.version")+env.Live("configmap/beta").Field("data.version"))
		}
		equal(t, "the versions after "+after, strings.Join(got, " "), want)
	}
	for _, step := range []struct {
		route, body, want string
		made              []string
	}{
		{"/env/" + dev.Name, "", "11 00", []string{dev.Name}},
		{"/app/alpha", "", "21 20", []string{dev.Name, prd.Name}},
		{"/env/prd/app/beta", "", "21 23", []string{prd.Name}},
		{"/label/feature(_)x", "", "44 23", []string{dev.Name}},
		{"", `{"label": "main", "env": ["dev", "prd"], "app": ["alpha"]}`, "44 53", []string{prd.Name}},
		{"", "", "66 66", []string{dev.Name, prd.Name}},
	} {
		version++
		publish(version)
		status, body := postAsCurl(t, prd.Server, root+step.route, step.body)
		equal(t, body, status, http.StatusOK)
		var reply struct {
			Revisions []struct{ Environment string }
		}
		harness.Check(t, json.Unmarshal([]byte(body), &reply))
		var made []string
		for _, revision := range reply.Revisions {
			made = append(made, revision.Environment)
		}
		equal(t, "the revisions of "+step.route+step.body, made, slices.Sorted(slices.Values(step.made)))
		runs(step.route+step.body, step.want)
	}
	prd.Stackbridge("refresh", "--stack", prd.Name, "--wait").Exits(harness.Done).Says(prd.Name+": still at revision 5", "apps/alpha Ready")
	prd.Stackbridge("refresh", prd.Name, "--app", "gamma").Exits(harness.BadInput).Says("applications: alpha, beta")

	// prd's fetch of alpha is held until dev asks for beta, which shows that the second refresh is stored.
	publish(7)
	first, second := make(chan struct{}), make(chan struct{})
	sawFirst, sawSecond := sync.OnceFunc(func() { close(first) }), sync.OnceFunc(func() { close(second) })
	defer sawSecond()
	config.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/alpha/prd") {
			sawFirst()
			<-second
		} else if strings.HasPrefix(r.URL.Path, "/beta/dev") {
			sawSecond()
		}
		return false
	})
	held := make(chan int, 1)
	go func() {
		status, _ := postAsCurl(t, prd.Server, root+"/env/prd/app/alpha", "")
		sawFirst()
		held <- status
	}()
	<-first
	prd.Stackbridge("refresh", "--stack", prd.Name, "--app", "beta", "-o", "json").Exits(harness.Done).Says(`"revision": 6`)
	equal(t, "the status of the first refresh", <-held, http.StatusOK)
	runs("two refreshes at once", "67 77")

	publish(8)
	config.Answer("/beta/prd/*/*", http.StatusNotFound, "")
	status, body := postAsCurl(t, prd.Server, root, "")
	equal(t, body, status, http.StatusFailedDependency)
	contains(t, "the reply", body, "application beta")
	prd.Stackbridge("refresh", "--stack", prd.Name).Exits(harness.Failed).
		Says(prd.Name+" was not refreshed", dev.Name+": still at revision")
	runs("a failed fetch", "88 77")
}
