package bench_test

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// speedSide is one way to roll the components out in order.
type speedSide struct {
	name, title string
	// apply does what the side's user does.
	apply    func(speedRollout)
	delivery harness.Delivery
	// own is set for stackbridge, sleeps for the side that hardly ever works, and oneChain for that which has only the critical path.
	own, sleeps, oneChain bool
}

var (
	sideDirect = &speedSide{name: "direct", title: "stackbridge", apply: speedRollout.byStackbridge, delivery: harness.Direct, own: true}
	sideGit    = &speedSide{
		name: "git", title: "stackbridge through Git", apply: speedRollout.byStackbridge, delivery: harness.Git, own: true,
	}
	sideStock    = &speedSide{name: "stock", title: "`dependsOn`, default settings", apply: speedRollout.byDependsOn, sleeps: true}
	sideTuned    = &speedSide{name: "tuned", title: "`dependsOn`, `--requeue-dependency=1s`", apply: speedRollout.byDependsOn}
	sideOperator = &speedSide{name: "operator", title: "Flux Operator, a ResourceSet of 5 steps", apply: speedRollout.byResourceSet}
	sideSingles  = &speedSide{name: "singles", title: "five single releases", apply: speedRollout.oneByOne, oneChain: true}

	speedSides = []*speedSide{sideDirect, sideGit, sideStock, sideTuned, sideOperator, sideSingles}
)

func (s *speedSide) runs(c speedCase) bool { return c.side == s }

func (r speedRollout) byStackbridge() {
	for _, c := range r.components() {
		r.env.Components[c.name] = fmt.Sprintf(
			"{dependsOn: [%s], helm: {source: oci, chart: timed, version: 1.0.0, values: %s, release: {%s}}}",
			c.dependency, r.values(c), r.waitStrategy())
	}
	r.env.Deploy()
}

// byDependsOn writes dependencies first, which is the best order for it.
func (r speedRollout) byDependsOn() {
	objects := append(r.access(), r.source())
	for _, c := range r.components() {
		objects = append(objects, r.release(c, c.dependency))
	}
	r.writer()(objects...)
}

func (r speedRollout) byResourceSet() {
	levels := [speedLevels][]string{{r.source()}}
	for _, c := range r.components() {
		levels[c.level] = append(levels[c.level], r.release(c, ""))
	}
	var steps []string
	for i, objects := range levels {
		steps = append(steps, fmt.Sprintf("{name: level%d, resources: [%s]}", i+1, strings.Join(objects, ", ")))
	}
	r.writer()(append(r.access(), fmt.Sprintf(
		"{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: app, namespace: %s}, spec: {steps: [%s]}}",
		r.env.Name, strings.Join(steps, ", ")))...)
}

func (r speedRollout) oneByOne() {
	write := r.writer()
	write(append(r.access(), r.source())...)
	for _, c := range r.components() {
		write(r.release(c, ""))
		r.ready(c.name)
	}
}

func (r speedRollout) values(c speedComponent) string {
	return fmt.Sprintf("{tag: %s, startAfter: %s}", r.tag, c.startAfter)
}

func (r speedRollout) waitStrategy() string {
	if r.wait == "default" {
		return ""
	}
	return "waitStrategy: {name: " + r.wait + "}"
}

// access gives a peer a ServiceAccount for Flux to impersonate, as stackbridge has one. That also tells whose Helm's requests are.
func (r speedRollout) access() []string {
	return []string{
		fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", r.env.Name),
		fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: flux, namespace: %s}}", r.env.Name),
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: flux, namespace: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
  subjects: [{kind: ServiceAccount, name: flux, namespace: %[1]s}]}`, r.env.Name),
	}
}

func (r speedRollout) source() string {
	return fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: timed, namespace: %s},
  spec: {url: "oci://%s/charts/timed", ref: {tag: 1.0.0}, insecure: true, interval: 10m,
    layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}}}`, r.env.Name, r.track.Registry)
}

// release retries its install, because a source's first artifact can cancel one that has just begun.
func (r speedRollout) release(c speedComponent, dependency string) string {
	var labels string
	if r.side.sleeps {
		labels = sandbox.ShardLabel + ": " + r.side.name
	}
	if dependency != "" {
		dependency = "{name: " + dependency + "}"
	}
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: %s, labels: {%s}},
  spec: {chartRef: {kind: OCIRepository, name: timed}, interval: 10m, serviceAccountName: flux, dependsOn: [%s],
    install: {strategy: {name: RetryOnFailure, retryInterval: 1s}}, values: %s, %s}}`,
		c.name, r.env.Name, labels, dependency, r.values(c), r.waitStrategy())
}

// writer applies objects in order, as "kubectl apply --server-side" does, but spares the peers the start of a program.
func (r speedRollout) writer() func(objects ...string) {
	config := rest.CopyConfig(r.track.Config)
	config.UserAgent = "user"
	client, err := dynamic.NewForConfig(config)
	harness.Check(r.tb, err)
	return func(objects ...string) {
		for _, text := range objects {
			var object unstructured.Unstructured
			harness.Check(r.tb, yaml.Unmarshal([]byte(text), &object.Object))
			resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
			_, err := client.Resource(resource).Namespace(object.GetNamespace()).
				Apply(r.tb.Context(), object.GetName(), &object, metav1.ApplyOptions{FieldManager: config.UserAgent})
			harness.Check(r.tb, err)
		}
	}
}
