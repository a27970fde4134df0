package usage

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func grouping(t *testing.T, text string) By {
	t.Helper()
	by, err := ParseBy(text)
	if err != nil || by.String() != text {
		t.Fatalf("%s is read as %s: %v", text, by, err)
	}
	return by
}

func tally(t *testing.T, by By, env Environment, hard string, pods ...string) *Tally {
	t.Helper()
	counted := NewTally(env, by)
	counted.AddQuota(parse[corev1.ResourceQuotaSpec](t, "hard: {"+hard+"}"))
	for _, pod := range pods {
		counted.AddPod(new(parse[corev1.Pod](t, pod)), noon)
	}
	return counted
}

func TestAPodCountsAsItDoesForQuota(t *testing.T) {
	const (
		app     = "containers: [{name: app, resources: {requests: {cpu: 100m, memory: 1Ki}, limits: {cpu: 200m, memory: 2Ki}}}]"
		sidecar = "{name: side, restartPolicy: Always, resources: {requests: {cpu: 200m}}}"
		setup   = "{name: setup, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}"
		spec    = "spec: {" + app + "}"
		plain   = "1 pods, cpu 0.1 0.2 0, memory 1024 2048 0"
		nothing = "0 pods, cpu 0 0 0, memory 0 0 0"
	)
	for name, c := range map[string]struct{ pod, want string }{
		"pending":        {spec + ", status: {phase: Pending}", plain},
		"succeeded":      {spec + ", status: {phase: Succeeded}", nothing},
		"failed":         {spec + ", status: {phase: Failed}", nothing},
		"terminating":    {spec + ", metadata: {deletionTimestamp: '2026-01-01T11:59:50Z', deletionGracePeriodSeconds: 30}", plain},
		"on a lost node": {spec + ", metadata: {deletionTimestamp: '2026-01-01T11:00:00Z', deletionGracePeriodSeconds: 30}", nothing},
		"init container": {"spec: {initContainers: [" + setup + "], " + app + "}", "1 pods, cpu 1 2 0, memory 1024 2048 1"},
		"sidecar":        {"spec: {initContainers: [" + sidecar + "], " + app + "}", "1 pods, cpu 0.3 0.2 1, memory 1024 2048 1"},
		"init beside sidecar": {
			"spec: {initContainers: [" + sidecar + ", " + setup + "], " + app + "}", "1 pods, cpu 1.2 2 1, memory 1024 2048 2",
		},
		"overhead": {"spec: {overhead: {cpu: 50m}, " + app + "}", "1 pods, cpu 0.15 0.25 0, memory 1024 2048 0"},
		"Pod-level": {
			"spec: {resources: {requests: {cpu: 3}, limits: {cpu: 4}}, containers: [{name: a}, {name: b}]}",
			"1 pods, cpu 3 4 0, memory 0 0 2",
		},
		"a limit of zero": {"spec: {containers: [{name: a, resources: {limits: {cpu: 0}}}]}", "1 pods, cpu 0 0 1, memory 0 0 1"},
		"shrinking": {
			spec + ", status: {containerStatuses: [{name: app, resources: {requests: {cpu: 500m}, limits: {cpu: 1}}}]}",
			"1 pods, cpu 0.5 1 0, memory 1024 2048 0",
		},
	} {
		by := grouping(t, "environment")
		g := Sum(by, []*Tally{tally(t, by, Environment{}, "", c.pod)}, nil)[0]
		got := fmt.Sprint(g.Pods, " pods, cpu ", g.CPU.Requests, g.CPU.Limits, g.CPU.ContainersWithoutLimit,
			", memory ", g.Memory.Requests, g.Memory.Limits, g.Memory.ContainersWithoutLimit)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// summary gives each group as KEY=CPU/QUOTA, with + if it is incomplete.
func summary(groups []v1alpha1.UsageGroup) string {
	var parts []string
	for _, g := range groups {
		part := fmt.Sprint(strings.Join(strings.Fields(g.Tenant+" "+g.Environment+" "+g.Value+" "+g.Cluster), "."), "=", g.CPU.Requests)
		if g.CPU.RequestsQuota != nil {
			part += fmt.Sprint("/", *g.CPU.RequestsQuota)
		}
		if g.Incomplete {
			part += "+"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestGroups(t *testing.T) {
	pod := func(metadata string) string {
		return "metadata: {" + metadata + "}, spec: {containers: [{name: a, resources: {requests: {cpu: 100m}}}]}"
	}
	env := func(tenant, name, team string) Environment {
		return Environment{Tenant: tenant, Name: name, Cluster: "near", Labels: map[string]string{"team": team}}
	}
	away := []Environment{{Tenant: "pay", Name: "away", Cluster: "far"}}
	for _, c := range []struct {
		by         string
		perCluster bool
		unread     []Environment
		want       string
	}{
		{"environment", false, away, "find.idle.near=0/0 find.open.near=0.1 pay.dev.near=0.1/1 pay.prod.near=0.2/2"},
		{"tenant", false, nil, "find=0.1 pay=0.3/3"},
		{"tenant", false, away, "find=0.1 pay=0.3+"},
		{"tenant", true, away, "find.near=0.1 pay.near=0.3/3"},
		{"label:team", false, nil, "blue=0.1 green=0.1/1 grey=0.1 red=0.1"},
		{"label:team", false, away, "blue=0.1+ green=0.1+ grey=0.1+ red=0.1+"},
		{"annotation:team", false, nil, "=0.3 db=0.1"},
	} {
		by := grouping(t, c.by)
		by.PerCluster = c.perCluster
		foreign := tally(t, by, env("pay", "taken", "white"), "")
		foreign.Foreign = true
		got := summary(Sum(by, []*Tally{
			tally(t, by, env("pay", "prod", "red"), "requests.cpu: 2", pod(""), pod("labels: {team: blue}, annotations: {team: db}")),
			tally(t, by, env("pay", "dev", "green"), "cpu: 1", pod("")),
			tally(t, by, env("find", "open", "grey"), "", pod("")),
			tally(t, by, env("find", "idle", "green"), "cpu: 0"),
			foreign,
		}, c.unread))
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheTightestQuotaWithoutScopeHolds(t *testing.T) {
	by := grouping(t, "tenant")
	counted := tally(t, by, Environment{}, "cpu: 3, requests.cpu: 5, limits.memory: 1Ki, pods: 1")
	for _, spec := range []string{
		"hard: {requests.cpu: 4, limits.memory: 512}", "hard: {cpu: 1}, scopes: [Terminating]",
		"hard: {cpu: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}",
	} {
		counted.AddQuota(parse[corev1.ResourceQuotaSpec](t, spec))
	}
	g := Sum(by, []*Tally{counted}, nil)[0]
	got, err := json.Marshal([]*float64{g.CPU.RequestsQuota, g.CPU.LimitsQuota, g.Memory.RequestsQuota, g.Memory.LimitsQuota})
	if err != nil || string(got) != "[3,null,null,512]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNoPodSpoilsTheReply(t *testing.T) {
	by := grouping(t, "annotation:note")
	pod := func(end string) string {
		return "metadata: {annotations: {note: x" + strings.Repeat("é", 5000) + end + "}}, " +
			"spec: {containers: [{name: a, resources: {requests: {cpu: '1e400'}}}]}"
	}
	groups := Sum(by, []*Tally{tally(t, by, Environment{}, "", pod("a"), pod("b"))}, nil)
	if _, err := json.Marshal(groups); err != nil || len(groups) != 2 {
		t.Fatalf("got %d groups, %v", len(groups), err)
	}
	if value := groups[0].Value; len(value) > 300 || !utf8.ValidString(value) {
		t.Errorf("the value is %q", value)
	}
}

func TestBadGroupingsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "pod", "tenant:x", "tenant:", "label", "label:", "label:a b", "annotation:" + corev1.LastAppliedConfigAnnotation,
	} {
		if _, err := ParseBy(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
