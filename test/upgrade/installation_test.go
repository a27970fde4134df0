package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/springtest"
)

// installation is one server, which starts as the last release, and all that is deployed with it.
type installation struct {
	*testing.T
	rig    *harness.Rig
	server *harness.Server
	aws    harness.AWS
	config *harness.ConfigServer
	branch *harness.Branch
	// admin runs the commands that are about no single environment.
	admin *harness.Env
	sites []site
}

// site has the environments of one delivery.
type site struct {
	// shop has a component of every type, and preview borrows most of them.
	shop, preview *harness.Env
	// undone is protected, requires shop, is rolled back, and has a change that waits.
	undone *harness.Env
	// legacy has what the release took, and a new document may not have.
	legacy *harness.Env
	// silos are the targets of a rollout's two waves.
	silos [2]*harness.Env
}

func install(t *testing.T) *installation {
	rig, err := harness.Start(t.Context())
	harness.Check(t, err)
	t.Cleanup(func() { harness.Check(t, rig.Stop()) })
	// Nothing newer may touch the cluster before the upgrade.
	rig.Server.Stop()
	release, err := rig.LinkRelease(t.Context())
	harness.Check(t, err)

	in := &installation{T: t, rig: rig, aws: rig.AWS(t), config: harness.NewConfigServer(t, springtest.Options{})}
	in.server, err = rig.StartServer(t.Context(), sandbox.ServerOptions{
		Binary: release, Args: []string{"--secrets-provider=kubernetes"}, Env: in.aws.ServerVariables(),
	})
	harness.Check(t, err)
	_, _, err = in.server.UseBranch(t.Context(), sandbox.Root{})
	harness.Check(t, err)

	for _, delivery := range harness.Deliveries {
		env := func(name string) *harness.Env {
			e := rig.NamedEnv(t, harness.Direct, name+"-"+delivery.Name)
			e.Server = in.server
			e.Spec["cluster"] = delivery.Cluster
			e.Spec["timeout"] = "10m"
			e.Parameters["tag"] = "{type: string, default: v1}"
			e.Components["api"] = `{extends: chart, helm: {values: {tag: "${{ params.tag }}"}}}`
			return e
		}
		in.sites = append(in.sites, site{
			shop: env("shop"), preview: env("preview"), undone: env("undone"), legacy: env("legacy"),
			silos: [2]*harness.Env{env("silo-1"), env("silo-2")},
		})
	}
	in.admin = in.sites[0].shop
	in.branch = in.admin.Branch()
	return in
}

// finished lists the environments that have no revision under way at the upgrade.
func (in *installation) finished() (envs []*harness.Env) {
	for _, s := range in.sites {
		envs = append(envs, s.shop, s.preview, s.undone, s.legacy, s.silos[1])
	}
	return envs
}

func (in *installation) all() []*harness.Env {
	envs := in.finished()
	for _, s := range in.sites {
		envs = append(envs, s.silos[0])
	}
	return envs
}

// released starts the last release's command line, whichever server runs.
func (in *installation) released(args ...string) *harness.Command {
	in.Helper()
	return in.admin.Start(sandbox.Released, args...)
}

// as is released with another token than the administrator's.
func (in *installation) as(token string, args ...string) *harness.Command {
	in.Helper()
	in.admin.Variables = []string{"STACKBRIDGE_TOKEN=" + token}
	defer func() { in.admin.Variables = nil }()
	return in.released(args...)
}

// configure applies env's Cluster. The tenant is not privileged, so that every default for such tenants is in play.
func (in *installation) configure(env *harness.Env) {
	in.Helper()
	env.Configure(harness.Fields{
		"privilegedTenants": "[]",
		"configServers":     fmt.Sprintf("[{tenants: [default], urls: [%q]}]", in.config.URL),
		"secrets":           "[{tenants: [default], namespaces: [shared]}]",
		"aws":               fmt.Sprintf("{accountId: %q, region: %s, tenants: [default]}", in.aws.Account, in.aws.Region),
	}).Exits(harness.Done)
}

const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"

func (in *installation) describe(s site) {
	s.shop.Sources["chart-git"] = fmt.Sprintf(`{git: {url: "%s/chart", ref: {branch: main}}}`, in.rig.Git)
	s.shop.Components = harness.Fields{
		"password": "{secret: {generate: {password: {}}}}",
		"copied":   "{secret: {copyFrom: {namespace: shared, name: login}}}",
		"stored":   "{secret: {external: {data: {API_KEY: {}}}}}",
		"cloud":    "{aws: {buckets: {files: {}}}}",
		"files":    "{manifests: {objects: {uploads: " + claim + ", settings: {apiVersion: v1, kind: ConfigMap, data: {size: '004'}}}}}",
		"apps": fmt.Sprintf("{springConfig: {server: %q, insecure: true, application: all, appList: list, interval: 2s}}",
			in.config.URL),
		"web":    "{extends: overlay, kustomize: {ref: {tag: null, branch: main}}}",
		"cache":  `{extends: chart, helm: {source: http, version: "1.x", values: {volume: true, memory: null}}}`,
		"worker": "{helm: {source: chart-git, chart: ./app}}",
		"db": `{extends: chart, dependsOn: [password], services: [db], outputs: {host: "db.${{ env.namespace }}"},` +
			` helm: {values: {volume: true, service: true, secrets: [password]}}}`,
		"api": `{extends: chart, dependsOn: [password],` +
			` helm: {values: {tag: "${{ params.tag }}", db: "${{ components.db.outputs.host }}",` +
			` bucket: "${{ components.cloud.outputs.buckets.files.name }}", secrets: [password]}}}`,
	}
	s.undone.Spec["requires"] = "[" + s.shop.Name + "]"
	s.undone.Spec["protected"] = "true"
	s.undone.Spec["stackVersion"] = "1"
	s.legacy.Spec["ttl"] = "7200"
	s.legacy.Spec["components"] = "{api: {helm: {values: {auth: {password: Zq8mK2vR7xWp4Lc9}}}}}"
}

func (in *installation) publish() {
	in.Helper()
	charts := in.TempDir()
	harness.Check(in, os.CopyFS(filepath.Join(charts, "app"), os.DirFS(in.rig.Chart)))
	_, err := in.rig.PushGit(in.Context(), charts, "chart", "main", "")
	harness.Check(in, err)
	in.config.Commit("main", springtest.Files{
		"all.yml": "list: [alpha]", "alpha.yml": "name: alpha",
		"deployment.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '${name}'}}",
	})
	in.admin.Start("kubectl", "create", "namespace", "shared").Exits(0)
	harness.Check(in, in.rig.PutSecret(in.Context(), "shared", "login", map[string]string{"user": "shop"}))
}

// deploy gives all environments but the previews their first revision, side by side.
func (in *installation) deploy() {
	in.Helper()
	in.publish()
	for _, s := range in.sites {
		in.configure(s.shop)
		in.describe(s)
		s.shop.Apply().Exits(harness.Done)
		s.shop.SetSecret("API_KEY", "swordfish")
		succeed([]*harness.Command{s.undone.Apply(), s.legacy.Apply()})
	}
	in.admin.ApplyText(in.siloStack(1) + in.siloEnvironments()).Exits(harness.Done)
	for _, s := range in.sites {
		for _, env := range []*harness.Env{s.legacy, s.silos[0], s.silos[1], s.shop, s.undone} {
			in.released("wait", env.Name).Exits(harness.Done)
		}
	}
}

// makeHistory adds overrides, a preview, a rollback, and a change that waits behind that.
func (in *installation) makeHistory() {
	in.Helper()
	var first, second []*harness.Command
	for _, s := range in.sites {
		first = append(first, in.released("set", s.shop.Name, "tag=v2", "--wait"), in.released("set", s.undone.Name, "tag=v2", "--wait"))
	}
	succeed(first)
	for _, s := range in.sites {
		second = append(second, in.released("rollback", s.undone.Name, "--reason", "too slow", "--wait"),
			in.released("clone", s.shop.Name, s.preview.Name, "--only", "api", "--copy-secrets", "password", "--ttl", "72h", "--wait"))
	}
	succeed(second)
	for _, s := range in.sites {
		in.released("set", s.undone.Name, "tag=v3").Exits(harness.Done)
	}
}

func succeed(commands []*harness.Command) {
	for _, command := range commands {
		command.Exits(harness.Done)
	}
}

// tokens are the secrets of API tokens.
type tokens struct{ viewer, limited, revoked string }

func (in *installation) createTokens() tokens {
	in.Helper()
	create := func(args ...string) string {
		return strings.TrimSpace(in.released(slices.Concat([]string{"token", "create"}, args)...).Exits(harness.Done).Stdout())
	}
	created := tokens{
		viewer: create("dashboard"), revoked: create("leaked", "--role", "admin"),
		limited: create("pipeline", "--environment", in.admin.Name, "--parameter", "tag"),
	}
	in.released("token", "revoke", "leaked").Exits(harness.Done)
	return created
}

// siloStack's second version holds the Pod of a silo until the test lets it start, if that has the parameter for it.
func (in *installation) siloStack(version int) string {
	state := "ready"
	if version > 1 {
		state = `"${{ params.state }}"`
	}
	return fmt.Sprintf(`apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: silo}
spec:
  parameters: {state: {type: string, default: ready}}
  sources: {git: {git: {url: "%s/deploy", ref: {tag: v1.0.0}}}}
  components: {api: {kustomize: {source: git, path: ./app, substitute: {name: api, tag: v%d, state: %s}}}}
`, in.rig.Git, version, state)
}

func (in *installation) siloEnvironments() string {
	var text strings.Builder
	for _, s := range in.sites {
		for i, state := range []string{"unready", "ready"} {
			fmt.Fprintf(&text, "---\n{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %s, labels: {tier: silo}},"+
				" spec: {stack: silo, stackVersion: 1, cluster: %s, timeout: 10m, parameters: {state: %s}}}\n",
				s.silos[i].Name, s.silos[i].Spec["cluster"], state)
		}
	}
	return text.String()
}

// startRollout returns when the first wave waits for its Pods, and all else is at rest.
func (in *installation) startRollout() {
	in.Helper()
	in.admin.ApplyText(in.siloStack(2)).Exits(harness.Done)
	in.released("rollout", "start", "-l", "tier=silo", "--version", "2", "--waves", "2,100%", "--soak", "0").Exits(harness.Done)
	for _, s := range in.sites {
		s.silos[0].HeldPod("api")
		s.silos[0].Await("Flux's health check", func(s harness.Status) bool {
			return s.RequestedRevision == 2 && strings.Contains(s.Component("api").Message, "Deployment")
		})
	}
	// The suspension is the last that a rollback commits.
	harness.Eventually(in, "the suspension to reach the cluster", func() bool {
		return strings.Contains(in.branch.Kubectl("get", "kustomizations", "-l", "stackbridge.dev/environment=undone-git",
			"-o", "jsonpath={..spec.suspend}"), "true")
	})
	in.awaitPasses()
}
