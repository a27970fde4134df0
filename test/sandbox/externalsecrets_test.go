package sandbox_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// testExternalSecrets passes on the real operator and on the stand-in. It leaves the ExternalSecret "source", and its Secret "db".
func testExternalSecrets(t *testing.T, box *sandbox.Sandbox) {
	ctx := t.Context()
	t.Log("real operator:", box.RealExternalSecrets())
	check(t, box.ServeExternalSecrets(ctx))
	check(t, box.ServeExternalSecrets(ctx))
	aws, err := box.AWS(ctx)
	check(t, err)
	kubectl := func(command string) string {
		t.Helper()
		output, err := box.Kubectl(ctx, "", strings.Fields(command)...)
		if err != nil {
			status, _ := box.Kubectl(ctx, "", "describe", "externalsecrets")
			t.Fatalf("%v\n%s", err, status)
		}
		return output
	}
	await := func(condition, object string) {
		t.Helper()
		kubectl("wait --timeout=1m --for=" + condition + " " + object)
	}
	awaitPassword := func(value string) {
		t.Helper()
		await("jsonpath={.data.password}="+base64.StdEncoding.EncodeToString([]byte(value)), "secret/db")
	}
	const ready = "get externalsecret/source -o jsonpath={..reason}:{..message}:{..observedGeneration}"

	t.Log("One missing key fails the whole.")
	check(t, aws.PutParameter(ctx, "/db/login", `{"user": "app"}`))
	kubectl("create -f testdata/externalsecret.yaml")
	await("condition=Ready=False", "externalsecret/source")
	equal(t, kubectl(ready), "SecretSyncedError:could not get secret data from provider:")
	equal(t, kubectl("get secret/db -o jsonpath={.data}"), `{"old":"dmFsdWU="}`)

	t.Log("Once it is there, the Secret is taken over.")
	check(t, aws.PutParameter(ctx, "/db/password", "one"))
	await("condition=Ready", "externalsecret/source")
	equal(t, kubectl(ready), "SecretSynced:secret synced:")
	equal(t, kubectl("get secret/db -o jsonpath={.data}{..ownerReferences[0].name},{..ours}"),
		`{"password":"b25l","user":"YXBw"}source,first`)
	if version := kubectl("get externalsecret/source -o jsonpath={..syncedResourceVersion}"); !strings.HasPrefix(version, "1-") {
		t.Errorf("generation 1 is synced as %q", version)
	}

	t.Log("An annotation, an edit, a deletion, a new spec and the interval each refresh it.")
	check(t, aws.PutParameter(ctx, "/db/password", "two"))
	kubectl("annotate externalsecret/source force-sync=1")
	awaitPassword("two")
	kubectl(`patch secret/db -p {"stringData":{"password":"edited"}}`)
	awaitPassword("two")
	kubectl(`patch externalsecret/source --type=json -p ` +
		`[{"op":"replace","path":"/spec/target/template/metadata/labels","value":{"next":"second"}}]`)
	await("jsonpath={.metadata.labels.next}=second", "secret/db")
	equal(t, kubectl("get secret/db -o jsonpath={..labels.theirs},{..labels.ours}"), "kept,")
	kubectl("delete secret/db --wait=false")
	await("create", "secret/db")
	kubectl(`patch externalsecret/source --type=merge -p {"spec":{"refreshInterval":"1s"}}`)
	for _, value := range []string{"new", "newest"} {
		check(t, aws.PutParameter(ctx, "/db/password", value))
		awaitPassword(value)
	}

	if !box.RealExternalSecrets() {
		t.Log("The stand-in refuses what it does not implement.")
		kubectl(`patch externalsecret/source --type=merge -p {"spec":{"target":{"immutable":true}}}`)
		await("condition=Ready=False", "externalsecret/source")
		if got := kubectl(ready); !strings.Contains(got, "not implemented") || !strings.Contains(got, "spec.target.immutable") {
			t.Errorf("got %q", got)
		}
	}
}
