package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// lend makes env a lender of db, of a key, and of api, which needs both.
func lend(env *harness.Env) {
	env.Parameters["tag"] = "{type: string, default: v1}"
	env.Parameters["port"] = "{type: integer, default: 5432}"
	env.Components["key"] = "{secret: {generate: {password: {}}}}"
	env.Components["db"] = `{extends: chart, helm: {values: {service: true}}, services: [db], ` +
		`outputs: {host: "db.${{ env.namespace }}:${{ params.port }}"}}`
	env.Components["api"] = chart(`replicas: 0, tag: "${{ params.tag }}", db: "${{ components.db.outputs.host }}"`, "db", "key")
}

func TestAPreviewDeploysOneComponentOfTwenty(t *testing.T) {
	anyDelivery(t, func(t *testing.T, lender *harness.Env) {
		lend(lender)
		// Secrets cost the sandbox least.
		for i := range 17 {
			lender.Components[fmt.Sprint("c", i)] = fmt.Sprintf("{secret: {generate: {a: {}}}, services: [c%d]}", i)
		}
		lender.Deploy()
		preview := lender.Sibling()
		clone := func(flags ...string) *harness.Command {
			args := []string{"clone", lender.Name, preview.Name, "--only", "api", "--set", "tag=v2", "--wait"}
			return lender.Stackbridge(append(args, flags...)...)
		}
		clone().Exits(harness.BadInput).Says("api needs the secret key")

		crash := func(state string) {
			lender.Kubectl("annotate", "--overwrite", "pod", "-l", "app=db", harness.PodState+state)
		}
		crash("=crash")
		lender.AwaitHealth("Degraded")
		cloned := clone("--copy-secrets", "key")
		preview.Await("the wait for the lender", func(s harness.Status) bool {
			return strings.Contains(s.Component("db").Message, "which has its health Degraded")
		})
		equal(t, "reason", preview.Why()["db"].Reason, "Requirement")
		preview.Absent("helmrelease/api")
		crash("-")
		cloned.Exits(harness.Done)

		equal(t, "components", len(preview.Status().Components), 20)
		equal(t, "releases and Secrets",
			preview.Kubectl("get", "helmreleases,secrets", "-l", "stackbridge.dev/component", "-o", "jsonpath={.items[*].metadata.name}"),
			"api key")
		equal(t, "values", fmt.Sprint(preview.Values("api")["db"], " ", preview.Values("api")["tag"]), "db."+lender.Name+":5432 v2")
		equal(t, "alias",
			preview.Kubectl("get", "service/db", "-o", "jsonpath={.spec.externalName}"),
			"db."+lender.Name+".svc.cluster.local")
		equal(t, "the copy", preview.Live("secret/key").Field("data.password"), lender.Live("secret/key").Field("data.password"))

		lender.Stackbridge("set", lender.Name, "port=6432").Exits(harness.Done)
		preview.Await("the lender's change", readyAt(2))
		equal(t, "followed", fmt.Sprint(preview.Values("api")["db"], " by ", preview.History()[0].Cause),
			"db."+lender.Name+":6432 by lender")
		lender.Delete().Exits(harness.BadInput).Says(preview.Name)

		// The alias makes way for a Service of the preview's own.
		lender.Stackbridge("clone", lender.Name, preview.Name, "--only", "api,db,key", "--wait").Exits(harness.Done)
		equal(t, "the Service", preview.Kubectl("get", "service/db", "-o", "jsonpath={.spec.type}"), "ClusterIP")
	})
}

func TestTwentyPreviewsAtOnceLeaveNothingAndNeverTouchTheLender(t *testing.T) {
	lender := parallelEnv(t)
	lender.UseOwnServer(sandbox.ServerOptions{})
	lend(lender)
	lender.Deploy()
	lender.AwaitHealth("Healthy")
	began := time.Now()

	each := func(args func(name string) string) (commands []*harness.Command) {
		for i := range 20 {
			commands = append(commands, lender.Stackbridge(strings.Fields(args(fmt.Sprint(lender.Name, "-", i)))...))
		}
		return commands
	}
	// A request that was taken must outlast the server.
	round := func(request, await func(name string) string) {
		for _, command := range each(request) {
			command.Exits(harness.Done)
		}
		lender.Server.Kill()
		harness.Check(t, lender.Server.Start(t.Context()))
		for _, command := range each(await) {
			command.Exits(harness.Done)
		}
	}
	clone := func(tag string) func(string) string {
		return func(name string) string {
			return fmt.Sprintf("clone %s %s --only api --copy-secrets key --set tag=%s", lender.Name, name, tag)
		}
	}
	all := func(kinds, path string) []string {
		return strings.Fields(lender.Start("kubectl", "get", kinds, "--all-namespaces", "--selector",
			fmt.Sprintf("stackbridge.dev/stack=%s,stackbridge.dev/environment!=%[1]s", lender.Name),
			"-o", "jsonpath={.items[*]"+path+"}").Exits(0).Stdout())
	}
	for _, command := range each(clone("v2")) {
		command.Exits(harness.Done)
	}
	round(clone("v3"), func(name string) string { return "wait " + name })
	equal(t, "what runs", all("helmreleases", ".spec.values.tag"), slices.Repeat([]string{"v3"}, 20))

	remove := func(name string) string { return "delete environment " + name }
	round(remove, func(name string) string { return remove(name) + " --wait --ignore-not-found" })
	equal(t, "orphans", all("namespaces,helmreleases,ocirepositories,services,secrets", ".metadata.name"), []string{})
	equal(t, "writes to the lender", len(lender.Writes(began)), 0)
	equal(t, "its revisions", len(lender.History()), 1)
	lender.Untouched("helmrelease/api", "helmrelease/db")
}
