package e2e_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestAWSExampleComesUpInOrderAndLeavesItsData(t *testing.T) {
	t.Parallel()
	aws, env := rig.UseExternalSecrets(t), rig.NamedEnv(t, harness.Direct, "photos")
	letCreate := make(chan struct{})
	env.UseOwnServer(sandbox.ServerOptions{
		Env: append(aws.ServerVariables(), "AWS_ENDPOINT_URL_CLOUDFORMATION="+holdCreates(t, aws.URL, letCreate)),
	})
	// The shop's test publishes the same chart, so this copy has a folder of its own.
	harness.Check(t, rig.PushChart(t.Context(), "../../examples/shop/charts/service", "photos/charts", ""))
	example := awsExample(t)

	env.Feed(example, "stackbridge", "render", "-f", "-").Exits(harness.Done).Says("kind: CloudFormationStack", "AWS::S3::Bucket")
	env.ApplyText(example).Exits(harness.Done)
	env.SetSecret("API_KEY", "swordfish")
	contains(t, "what api waits for", env.AwaitPhase("key", "Ready").Component("api").Message, "cloud")
	equal(t, "stacks while the call is held", len(aws.Stacks("-photos-cloud-")), 0)
	env.Absent("serviceaccount/api", "helmrelease/api")

	close(letCreate)
	env.ApplyText(example, "--wait").Exits(harness.Done)
	env.InOrder(env.First("secret/key"), env.First("serviceaccount/api"), env.First("helmrelease/api"))
	stacks := slices.Collect(maps.Keys(aws.Stacks("-photos-cloud-")))
	if len(stacks) != 1 {
		t.Fatalf("the stacks are %q, want one", stacks)
	}
	made := aws.Resources(stacks[0])
	variable := func(name string) string {
		return env.Kubectl("get", "deployment/api", "-o", `jsonpath={..env[?(@.name=="`+name+`")].value}`)
	}
	bucket, role := variable("BUCKET"), env.Live("serviceaccount/api").GetAnnotations()["eks.amazonaws.com/role-arn"]
	for kind, given := range map[string]string{
		"AWS::S3::Bucket": bucket, "AWS::SNS::Topic": variable("TOPIC_ARN"), "AWS::SQS::Queue": variable("QUEUE_URL"),
		"AWS::Lambda::Function": variable("THUMB_FUNCTION"), "AWS::IAM::Role": role,
	} {
		if !slices.ContainsFunc(made[kind], func(id string) bool { return resourceName(id) == resourceName(given) }) {
			t.Errorf("the chart got %q as its %s, and AWS has %q", given, kind, made[kind])
		}
	}
	equal(t, "the Pod's account and Secret",
		env.Kubectl("get", "deployment/api", "-o", "jsonpath={..serviceAccountName} {..secretRef.name}"), "api key")
	stored, _ := aws.Parameter("/stackbridge/default/photos/API_KEY")
	equal(t, "the parameter", stored, "swordfish")
	equal(t, "the Secret", env.Kubectl("get", "secret/key", "-o", "go-template={{base64decode .data.API_KEY}}"), "swordfish")

	renamed := strings.ReplaceAll(example, "files", "originals")
	env.Feed(renamed, "stackbridge", "diff", "-f", "-").Exits(harness.Done).Says("Resources.BucketOriginals.Type", "needs --allow-replace")
	env.ApplyText(renamed).Exits(harness.BadInput).Says("bucket "+bucket+" of cloud would be dropped", "pass --allow-replace")
	equal(t, "revisions", len(env.History()), 1)

	env.ApplyText(example+"  components: {kept: {deletionPolicy: retain, aws: {role: {serviceAccounts: [kept]}}}}\n", "--wait").
		Exits(harness.Done)
	env.Delete().Exits(harness.Done).Says("LEFT-BEHIND", "bucket "+bucket, "-inbox-dead-", "kept", "/stackbridge/default/photos")
	equal(t, "stacks after the deletion", []int{len(aws.Stacks("-photos-cloud-")), len(aws.Stacks("-photos-kept-"))}, []int{0, 1})
	env.Absent("serviceaccount/api")
	env.Live("serviceaccount/kept")
}

// awsExample is examples/aws, with the sandbox's registry.
func awsExample(t *testing.T) string {
	t.Helper()
	var documents []string
	for _, name := range []string{"cluster", "stack", "photos"} {
		text, err := os.ReadFile("../../examples/aws/" + name + ".yaml")
		harness.Check(t, err)
		documents = append(documents, string(text))
	}
	return strings.Replace(strings.Join(documents, "---\n"), "  parameters:\n", "  parameters:\n    registry: "+rig.Registry+"/photos\n", 1)
}

// resourceName is the name at the end of an ARN or URL.
func resourceName(id string) string { return id[strings.LastIndexAny(id, ":/")+1:] }

// holdCreates returns the URL of a proxy that keeps CreateStack from moto until open is closed. Moto itself makes a stack at once.
func holdCreates(t *testing.T, moto string, open <-chan struct{}) string {
	t.Helper()
	target, err := url.Parse(moto)
	harness.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // moto refuses what was cut short
		if bytes.Contains(body, []byte("Action=CreateStack")) {
			select {
			case <-open:
			case <-r.Context().Done():
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
