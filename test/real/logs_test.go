package real_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const mask = "(masked-by-stackbridge)"

// script is the fields of a container that runs a shell's commands.
func script(commands string) string { return fmt.Sprintf("args: [sh, -c, %q]", commands) }

// logging is a component of the chart "faults" with the given values.
func logging(values string, dependsOn ...string) string {
	return fmt.Sprintf("{dependsOn: [%s], helm: {source: faults, chart: faults, version: 1.0.0, values: {%s}}}",
		strings.Join(dependsOn, ", "), values)
}

func lacks(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%s has %q:\n%.4000s", what, phrase, text)
		}
	}
}

// awaitLogs returns the first run of the command that says the phrase.
func awaitLogs(t *testing.T, env *harness.Env, phrase string, args ...string) (logs *harness.Command) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(args, " to say ", phrase), func() bool {
		logs = env.Stackbridge(append([]string{args[0], env.Name}, args[1:]...)...)
		return strings.Contains(logs.Output(), phrase)
	})
	return logs
}

func TestLogsOfHooksAndContainersComeInOrderMaskedAndAsText(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	hook := `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}, spec: ` +
		`{template: {spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/app:v1", ` +
		script("echo migrated") + `}]}}}}`
	init := `{name: init, image: "example.com/app:v1", ` + script("echo prepared") + `}`
	main := script(`echo "key $KEY."; printf '\033[31mred\033[0m \033[2J \377\n'; head -c 100000 /dev/zero | tr '\0' x; echo; ` +
		`echo listening; exec sleep inf`)
	env.Components = harness.Fields{
		"key": "{secret: {generate: {KEY: {}}}}",
		"api": logging("objects: ["+hook+"], pod: {initContainers: ["+init+"]}, "+
			"container: {envFrom: [{secretRef: {name: key}}], "+main+"}", "key"),
		// It stays, because containerd may not have read all that a container wrote just before its end.
		"loud": logging("container: {" + script("seq 6000; exec sleep inf") + "}"),
	}
	env.Deploy()

	var got []string
	for line := range strings.Lines(awaitLogs(t, env, "listening", "logs", "api").Exits(harness.Done).Stdout()) {
		source, text, _ := strings.Cut(strings.TrimSpace(line), "] ")
		_, container, _ := strings.Cut(source, "/")
		got = append(got, strings.Split(source, "-")[0]+"/"+container+"] "+strings.TrimLeft(text, "x"))
	}
	want := []string{
		"[migrate/main] migrated", "[api/init] prepared", "[api/main] key " + mask + ".", "[api/main] red �[2J �",
		"[api/main] … (cut at 16 KiB)", "[api/main] listening",
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got %q, want %q", got, want)
	}
	lacks(t, "the last line", env.Stackbridge("logs", env.Name, "api", "--tail", "1").Says("listening").Output(), "] red")
	env.Stackbridge("logs", env.Name, "api", "--previous").Exits(harness.Done).Says("has no previous run")
	awaitLogs(t, env, "has logged nothing in the last 1s", "logs", "api", "--since", "1s")
	loud := awaitLogs(t, env, "] 6000\n", "logs", "loud").Exits(harness.Done).Says("] 1001\n", "earlier lines are left out")
	lacks(t, "a long log", loud.Stdout(), "] 1000\n")

	env.Stackbridge("suspend", env.Name).Exits(harness.Done)
	env.Kubectl("delete", "secret/key")
	unmaskable := env.Stackbridge("logs", env.Name, "api").Exits(harness.Failed).Says("migrated", "Secret key cannot be masked")
	lacks(t, "a log whose Secret is gone", unmaskable.Stdout(), "key", "listening")
}

func TestLogsFollowACrashAndARestartUntilTheTokenIsRevoked(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Components["api"] = logging("container: {" +
		script("echo started; until rm /dev/shm/crash 2>&-; do sleep 0.2; done; echo crashing; exit 1") + "}")
	env.Deploy()
	token := strings.TrimSpace(env.Stackbridge("token", "create", env.Name, "--role", "deployer").Exits(harness.Done).Stdout())

	address := env.Server.URL + "/api/v1/tenants/default/environments/" + env.Name + "/components/api/logs?follow=true"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	harness.Check(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := (&http.Client{Timeout: 5 * time.Minute}).Do(request)
	harness.Check(t, err)
	defer reply.Body.Close()
	entries := json.NewDecoder(reply.Body)
	next := func(want string) (pod string) {
		t.Helper()
		for {
			var e struct{ Pod, Text, Notice, Error string }
			harness.Check(t, entries.Decode(&e))
			switch {
			case e.Notice != "":
				t.Log(e.Pod, e.Notice)
			case e.Text+e.Error != want:
				t.Fatalf("got %+v, want %q", e, want)
			default:
				return e.Pod
			}
		}
	}

	first := next("started")
	env.Start("kubectl", "exec", "--namespace", env.Name, first, "--", "touch", "/dev/shm/crash").Exits(0)
	next("crashing")
	next("started")
	env.Stackbridge("logs", env.Name, "api", "--previous").Exits(harness.Done).Says("started", "crashing")

	env.Stackbridge("restart", env.Name, "api", "--wait").Exits(harness.Done)
	if next("started") == first {
		t.Error("the line is not the new Pod's")
	}
	env.Stackbridge("token", "revoke", env.Name).Exits(harness.Done)
	next("the token is unknown, or has been revoked")
}

func TestLogsReachNoOtherEnvironmentWhateverAChartClaims(t *testing.T) {
	victim := parallelEnv(t)
	victim.UseFaults()
	victim.Components["api"] = logging("kind: StatefulSet, container: {" + script("echo confidential; exec sleep inf") + "}")
	victim.Deploy()
	awaitLogs(t, victim, "confidential", "logs", "api")

	// Its Pod has the name and the labels of the victim's, and the victim's Pod is made to claim its release.
	env := rig.NewEnv(t, harness.Direct)
	env.UseFaults()
	forged := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: api-0, labels: {app: api, helm.toolkit.fluxcd.io/namespace: %s}}, `+
		`spec: {containers: [{name: main, image: "example.com/app:v1", %s}]}}`, victim.Name, script("echo own; exec sleep inf"))
	env.Components["api"] = logging("kind: Job, container: {" + script("true") + "}, objects: [" + forged + "]")
	env.Deploy()
	victim.Kubectl("label", "--overwrite", "pod/api-0", "helm.toolkit.fluxcd.io/name=api", "helm.toolkit.fluxcd.io/namespace="+env.Name)
	lacks(t, "the forger's log", awaitLogs(t, env, "[api-0/main] own", "logs", "api").Output(), "confidential")
	lacks(t, "the victim's log", victim.Stackbridge("logs", victim.Name, "api").Says("confidential").Output(), "] own")

	// Without the account's right, the server's own does not stand in.
	victim.Stackbridge("suspend", victim.Name).Exits(harness.Done)
	victim.Kubectl("delete", "rolebinding", "--all", "--wait=false")
	refused := awaitLogs(t, victim, "system:serviceaccount:"+victim.Name+":stackbridge", "logs", "api").Exits(harness.Failed)
	lacks(t, "a log that the account may not read", refused.Output(), "confidential")
}

func TestWhyGivesLastLinesToADeployerAloneAndStoresNone(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Spec["failAfter"] = "1s"
	// The document must not have the words that the log has.
	env.Components = harness.Fields{
		"key": "{secret: {generate: {KEY: {}}}}",
		"api": logging("container: {envFrom: [{secretRef: {name: key}}], readinessProbe: {exec: {command: ['false']}}, "+
			script(`seq 100 120; echo "cannot" "log in with $KEY"; exit 1`)+"}", "key"),
	}
	env.Apply("--wait").Exits(harness.Failed)
	const words = "cannot log in"
	why := awaitLogs(t, env, "| "+words+" with "+mask, "why").Says("last lines of api-", "| 112\n")
	lacks(t, "why", why.Stdout(), "| 111\n")

	viewer := strings.TrimSpace(env.Stackbridge("token", "create", env.Name, "--role", "viewer").Exits(harness.Done).Stdout())
	lacks(t, "a viewer's why", env.Stackbridge("why", env.Name, "--token", viewer, "-o", "json").Says("CrashLoop").Output(), words)
	env.Stackbridge("logs", env.Name, "api", "--token", viewer).Exits(harness.BadInput).Says("needs the role deployer")
	lacks(t, "the server's log", env.Server.Logged(t), words)

	psql, err := sandbox.Tool(t.Context(), "psql")
	harness.Check(t, err)
	dump := filepath.Join(filepath.Dir(psql), "pg_dump")
	stored, err := exec.CommandContext(t.Context(), dump, "--schema", env.Server.Schema, rig.DatabaseURL).Output()
	harness.Check(t, err)
	if !strings.Contains(string(stored), "CrashLoop") || strings.Contains(string(stored), words) {
		t.Error("the database lacks the finding, or has its lines")
	}
}
