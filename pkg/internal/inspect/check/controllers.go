package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	labelPartOf    = "app.kubernetes.io/part-of"
	labelComponent = "app.kubernetes.io/component"

	sourceController    = "source-controller"
	kustomizeController = "kustomize-controller"
	enoughWorkers       = 10
	cancelGate          = "CancelHealthCheckOnNewRevision"
)

// program is one of Flux's controllers.
type program struct {
	name         string
	stockWorkers int
	// waits is set if it holds a worker while workloads start.
	waits bool
}

var programs = []program{{sourceController, 2, false}, {kustomizeController, 4, true}, {"helm-controller", 4, true}}

// controller is a program as a cluster runs it.
type controller struct {
	program
	*appsv1.Deployment
}

func (f *facts) judgeControllers() []finding {
	if f.deployments.err != nil {
		return []finding{named("controllers", unread(f.deployments.err))}
	}
	var (
		findings []finding
		found    []controller
	)
	for _, p := range programs {
		c, ok := p.among(f.deployments.value, "")
		if !ok {
			findings = append(findings, named(p.name,
				fail("no Deployment with the labels %s=flux and %s=%s serves stackbridge's objects", labelPartOf, labelComponent, p.name).
					fix("install it, as with: flux install")))
			continue
		}
		found = append(found, c)
		findings = append(findings, named(p.name, c.judge()))
		if account := c.flag("default-service-account"); p.name == kustomizeController && account != "" && f.spec.Git != nil {
			findings = append(findings, named("git-account", f.judgeAccount(account)))
		}
	}
	if len(found) > 0 {
		findings = append(findings, named("tuning", judgeTuning(found)))
	}
	return append(findings, f.judgeShards()...)
}

// among finds the p that serves our objects on a shard, which is empty for the main controllers. One that runs comes first.
func (p program) among(deployments []appsv1.Deployment, shard string) (best controller, ok bool) {
	ours := labels.Set{render.LabelManagedBy: render.Manager}
	if shard != "" {
		ours[render.LabelShard] = shard
	}
	for i := range deployments {
		c := controller{p, &deployments[i]}
		selector, err := labels.Parse(c.flag("watch-label-selector"))
		serves := c.Labels[labelComponent] == p.name && err == nil && selector.Matches(ours)
		if serves && (!ok || !best.runs()) {
			best = c
			ok = true
		}
	}
	return best, ok
}

func (c controller) stopped() bool { return ptr.Deref(c.Spec.Replicas, 1) == 0 }

// runs asks for one Pod, since only the leader works.
func (c controller) runs() bool { return !c.stopped() && c.Status.ReadyReplicas > 0 }

// container is the index of the one that runs the program.
func (c controller) container() int {
	return max(0, slices.IndexFunc(c.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == "manager" }))
}

// flags returns every value of a flag, whether that follows an equals sign or is an argument of its own.
func (c controller) flags(name string) (values []string) {
	args := c.Spec.Template.Spec.Containers[c.container()].Args
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			values = append(values, value)
		} else if arg == "--"+name && i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

// flag returns the last value, which wins.
func (c controller) flag(name string) string {
	if values := c.flags(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (c controller) workers() int {
	n, _ := strconv.Atoi(c.flag("concurrent"))
	return cmp.Or(n, c.stockWorkers)
}

// gates adds up the flag's values, as Flux does.
func (c controller) gates() map[string]bool {
	gates := map[string]bool{}
	for pair := range strings.SplitSeq(strings.Join(c.flags("feature-gates"), ","), ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			gates[strings.TrimSpace(name)], _ = strconv.ParseBool(strings.TrimSpace(value))
		}
	}
	return gates
}

func (c controller) judge() outcome {
	everywhere, err := strconv.ParseBool(c.flag("watch-all-namespaces"))
	switch {
	case c.stopped():
		return fail("Deployment %s/%s is scaled to zero", c.Namespace, c.Name).
			fix("run: kubectl -n %s scale deployment %s --replicas=1", c.Namespace, c.Name)
	case !c.runs():
		return fail("Deployment %s/%s has no Pod that is ready", c.Namespace, c.Name).
			fix("find out why with: kubectl -n %s describe deployment %s", c.Namespace, c.Name)
	case err == nil && !everywhere:
		return fail("Deployment %s/%s watches only its own namespace", c.Namespace, c.Name).fix("give it --watch-all-namespaces=true")
	}
	var shown []string
	gates := c.gates()
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		shown = append(shown, fmt.Sprintf("%s=%t", name, gates[name]))
	}
	return pass("runs in %s; workers: %d; feature gates: %s", c.Namespace, c.workers(), cmp.Or(strings.Join(shown, ", "), "none"))
}

func (f *facts) judgeAccount(fallback string) outcome {
	git := f.spec.Git
	if git.ServiceAccountName != "" {
		return pass("Flux applies the branch as %s/%s", git.SourceRef.Namespace, git.ServiceAccountName)
	}
	return fail("%s has --default-service-account, so it would apply the branch as %s/%s",
		kustomizeController, git.SourceRef.Namespace, fallback).
		fix("set the Cluster's git.serviceAccountName to an account in %s that may apply it, such as %s",
			git.SourceRef.Namespace, kustomizeController)
}

// judgeTuning's patch only appends arguments, and so fits whatever patches there are already.
func judgeTuning(controllers []controller) outcome {
	var (
		few, queues bool
		patch       strings.Builder
	)
	for _, c := range controllers {
		var args []string
		if c.workers() < enoughWorkers {
			few = true
			args = append(args, fmt.Sprintf("--concurrent=%d", enoughWorkers))
		}
		if c.waits && !c.gates()[cancelGate] {
			queues = true
			args = append(args, "--feature-gates="+cancelGate+"=true")
		}
		if len(args) > 0 {
			fmt.Fprintf(&patch, "  - target: {kind: Deployment, name: %s}\n    patch: |\n", c.Name)
		}
		for _, arg := range args {
			fmt.Fprintf(&patch, "      - {op: add, path: /spec/template/spec/containers/%d/args/-, value: %s}\n", c.container(), arg)
		}
	}
	var costs []string
	if few {
		costs = append(costs, fmt.Sprintf("with fewer than %d workers, releases queue while their deadlines run", enoughWorkers))
	}
	if queues {
		costs = append(costs, "without "+cancelGate+", a fix waits until the broken release has timed out")
	}
	if len(costs) == 0 {
		return pass("workers and feature gates are as recommended")
	}
	o := warn("%s", strings.Join(costs, "; ")).fix("add this to flux-system/kustomization.yaml, in the repository that installs Flux")
	o.Patch = "patches:\n" + patch.String()
	return o
}

// Outage says why one of Flux's controllers does no work, and what to do about it.
type Outage struct{ Message, Remedy string }

// Outages finds Flux's controllers that are installed and do no work, by name.
func Outages(ctx context.Context, live client.Reader) (map[string]Outage, error) {
	var list appsv1.DeploymentList
	if err := live.List(ctx, &list, client.MatchingLabels{labelPartOf: "flux"}); err != nil {
		return nil, err
	}
	outages := map[string]Outage{}
	for _, p := range programs {
		if c, ok := p.among(list.Items, ""); ok && !c.runs() {
			judged := c.judge()
			outages[p.name] = Outage{judged.Message, judged.Remedy}
		}
	}
	return outages, nil
}
