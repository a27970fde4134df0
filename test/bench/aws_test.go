package bench_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	waitingStacks = 100
	awsAccount    = "123456789012"
	awsRegion     = "eu-west-1"
)

// stuckCloud is a CloudFormation in which no stack ever finishes. In moto, each does at once.
type stuckCloud struct {
	mu sync.Mutex
	// tags are those of each stack, as XML.
	tags  map[string]string
	calls []time.Time
}

func (c *stuckCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action, name := r.FormValue("Action"), r.FormValue("StackName")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, time.Now())
	var result string
	switch tags, exists := c.tags[name]; {
	case action == "GetCallerIdentity":
		result = "<Account>" + awsAccount + "</Account>"
	case action == "CreateStack":
		for i := 1; r.Form.Has(fmt.Sprintf("Tags.member.%d.Key", i)); i++ {
			tag := fmt.Sprintf("Tags.member.%d.", i)
			tags += fmt.Sprintf("<member><Key>%s</Key><Value>%s</Value></member>", r.Form.Get(tag+"Key"), r.Form.Get(tag+"Value"))
		}
		c.tags[name] = tags
	case exists:
		result = fmt.Sprintf("<Stacks><member><StackId>%[1]s</StackId><StackName>%[1]s</StackName>"+
			"<StackStatus>CREATE_IN_PROGRESS</StackStatus><Tags>%s</Tags></member></Stacks>", name, tags)
	default:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>ValidationError</Code>"+
			"<Message>Stack with id %s does not exist</Message></Error></ErrorResponse>", name)
		return
	}
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
}

// seen returns the number of stacks, and the calls per second since the first.
func (c *stuckCloud) seen() (stacks int, rate float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.calls) == 0 {
		return 0, 0
	}
	return len(c.tags), float64(len(c.calls)) / time.Since(c.calls[0]).Seconds()
}

// chains are the times of rollouts of three components in a row, and of the handovers in them.
type chains struct{ rollouts, handovers []time.Duration }

func (c *chains) add(like *harness.Env) {
	env := like.Sibling()
	env.Components = harness.Fields{
		"first":  "{extends: overlay}",
		"second": "{extends: overlay, dependsOn: [first]}",
		"third":  "{extends: overlay, dependsOn: [second]}",
	}
	began := time.Now()
	env.Deploy()
	c.rollouts = append(c.rollouts, time.Since(began))
	for before, after := range map[string]string{"first": "second", "second": "third"} {
		started := env.First("kustomization/" + after)
		ready := env.First("kustomization/"+before, harness.Ready)
		c.handovers = append(c.handovers, started.Time.Sub(ready.Time))
	}
}

func medianMillis(samples []time.Duration) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds() * 1000
}

// BenchmarkBesideWaitingStacks times one rollout on an idle server, and again while 100 environments wait on CloudFormation.
func BenchmarkBesideWaitingStacks(b *testing.B) {
	rig, cloud := start(b), &stuckCloud{tags: map[string]string{}}
	endpoint := httptest.NewServer(cloud)
	b.Cleanup(endpoint.Close)
	var aws sandbox.AWS
	aws.URL = endpoint.URL
	aws.Region = awsRegion

	env := rig.NewEnv(b, harness.Direct)
	env.UseOwnServer(sandbox.ServerOptions{Env: aws.ServerVariables()})
	env.Configure(harness.Fields{
		"aws": fmt.Sprintf("{accountId: %q, region: %s, tenants: [default]}", awsAccount, awsRegion),
	}).Exits(harness.Done)

	var warmUp, alone, beside chains
	warmUp.add(env)
	for b.Loop() {
		alone.add(env)
	}

	const head = "apiVersion: stackbridge.dev/v1alpha1\nkind: "
	documents := []string{head + "Stack\nmetadata: {name: cloud}\nspec: {components: {cloud: {aws: {topics: {events: {}}}}}}\n"}
	for i := range waitingStacks {
		documents = append(documents,
			fmt.Sprintf("%sEnvironment\nmetadata: {name: cloud-%d}\nspec: {stack: cloud, cluster: %s, timeout: 1h}\n",
				head, i, harness.Direct.Cluster))
	}
	env.ApplyText(strings.Join(documents, "---\n")).Exits(harness.Done)
	harness.Eventually(b, "all stacks to be under way", func() bool {
		stacks, _ := cloud.seen()
		return stacks == waitingStacks
	})
	for range alone.rollouts {
		beside.add(env)
	}

	_, rate := cloud.seen()
	for unit, value := range map[string]float64{
		"alone-ms": medianMillis(alone.rollouts), "beside-ms": medianMillis(beside.rollouts),
		"ratio": medianMillis(beside.rollouts) / medianMillis(alone.rollouts), "goal-ratio": 1.1,
		"handover-alone-ms": medianMillis(alone.handovers), "handover-beside-ms": medianMillis(beside.handovers),
		"aws-calls/s": rate, "ns/op": 0,
	} {
		b.ReportMetric(value, unit)
	}
}
