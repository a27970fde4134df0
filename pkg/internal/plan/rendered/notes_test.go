package rendered

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func hookJob(events string) string {
	return doc("batch/v1", "Job", "migrate, annotations: {helm.sh/hook: '"+events+"'}", "")
}

func crd(folder, version string) string {
	return doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "xs.x.io, labels: {folder: "+folder+"}",
		"spec: {versions: [{name: "+version+", served: true}]}")
}

func TestNotes(t *testing.T) {
	const old, present = "containers: [{name: api, image: 'app:1'}]", "containers: [{name: api, image: 'app:2'}]"
	const image, overlay = "ImageChanged container api: app:1 -> app:2", "Kustomization"
	rest := configMap("rest", "")
	claim := func(metadata, spec string) string {
		return doc("v1", "PersistentVolumeClaim", "data"+metadata, "spec: {"+spec+"}")
	}
	size := func(size string) string { return claim("", "resources: {requests: {storage: "+size+"}}") }
	set := func(spec string) string {
		return workload("StatefulSet", "volumeClaimTemplates: [{metadata: {name: data}}], "+spec, old)
	}
	selector := func(app string) string { return workload("Deployment", "selector: {matchLabels: {app: "+app+"}}", old) }
	job := func(pod string) string { return doc("batch/v1", "Job", "j", "spec: {template: {spec: {"+pod+"}}}") }
	service := func(spec string) string { return doc("v1", "Service", "s", "spec: {"+spec+"}") }
	binding := func(role string) string {
		return doc("rbac.authorization.k8s.io/v1", "RoleBinding", "b", "roleRef: {name: "+role+"}")
	}
	const scaled = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}, replicas: "
	for name, c := range map[string]struct {
		before, after, kind, spec string
		replaces                  bool
		// Each of want is a reason, and words of the message.
		want []string
	}{
		"nothing": {before: rest + hookJob("pre-upgrade") + set(""), after: rest + hookJob("pre-upgrade") + set("")},
		"an image": {
			before: workload("Deployment", "", old), after: workload("Deployment", "", present),
			want: []string{image, "PodsRestart restart"},
		},
		"a sidecar": {
			before: workload("DaemonSet", "", old), after: workload("DaemonSet", "", old+", initContainers: [{name: mesh, image: proxy}]"),
			want: []string{"ImageChanged new container mesh: proxy", "PodsRestart restart"},
		},
		"replicas":       {before: workload("Deployment", "replicas: 1", old), after: workload("Deployment", "replicas: 2", old)},
		"an empty field": {before: deployment(""), after: deployment("resources: {}")},
		"paused": {
			before: workload("Deployment", "", old), after: workload("Deployment", "paused: true", present),
			want: []string{image, "PodsStay paused"},
		},
		"OnDelete": {
			before: workload("StatefulSet", "", old), after: workload("StatefulSet", "updateStrategy: {type: OnDelete}", present),
			want: []string{image, "PodsStay OnDelete"},
		},

		"a dropped claim": {before: rest + size("1Gi"), after: rest, want: []string{"ClaimDropped keeps its data"}},
		"a removed claim": {before: size("1Gi"), want: []string{"ClaimDropped deleted with its data"}},

		"a replaced claim": {before: size("2Gi"), after: size("1Gi"), replaces: true, want: []string{"ClaimDropped deleted with its data"}},
		"a kept claim":     {before: claim(", annotations: {helm.sh/resource-policy: keep}", ""), want: []string{"ClaimDropped outlasts"}},
		"an unpruned claim": {
			before: claim(", labels: {kustomize.toolkit.fluxcd.io/prune: disabled}", ""), kind: overlay,
			want: []string{"ClaimDropped outlasts"},
		},
		"a dropped set":         {before: rest + set(scaled+"1"), after: rest, want: []string{"ClaimDropped keep their data"}},
		"a removed set":         {before: set(""), want: []string{"ClaimDropped keep their data"}},
		"a set with its claims": {before: set(scaled + "1"), want: []string{"ClaimDropped deleted with their data"}},
		"a set scaled down":     {before: set(scaled + "3"), after: set(scaled + "2"), want: []string{"ClaimDropped whenScaled"}},

		"a selector": {
			before: selector("a"), after: selector("b"), want: []string{"ImmutableField spec.selector, so the release fails"},
		},
		"Helm's force": {
			before: selector("a"), after: selector("b"), spec: "upgrade: {force: true}", want: []string{"ImmutableField even with"},
		},
		"an overlay's": {
			before: job(old), after: job(present), kind: overlay, spec: "force: true", want: []string{"ImmutableField again", image},
		},
		"a service's name": {
			before: set("serviceName: a"), after: set("serviceName: b"), want: []string{"ImmutableField spec.serviceName"},
		},
		"a default":       {before: set(""), after: set("podManagementPolicy: OrderedReady")},
		"a smaller claim": {before: size("2Gi"), after: size("2000Mi"), want: []string{"ImmutableField storage"}},
		"a larger claim":  {before: size("900Mi"), after: size("1Gi")},
		"a class": {
			before: claim("", "storageClassName: a"), after: claim("", "storageClassName: b"), want: []string{"ImmutableField Class"},
		},
		"a headless one":    {before: service(""), after: service("clusterIP: None"), want: []string{"ImmutableField clusterIP"}},
		"an address let go": {before: service("clusterIP: 10.0.0.1"), after: service("")},
		"a role":            {before: binding("a"), after: binding("b"), want: []string{"ImmutableField roleRef"}},
		"a Secret's type": {
			before: doc("v1", "Secret", "s", ""), after: doc("v1", "Secret", "s", "type: x"), want: []string{"ImmutableField type"},
		},
		"sealed data": {
			before: doc("v1", "ConfigMap", "c", "immutable: true, data: {a: b}"),
			after:  doc("v1", "ConfigMap", "c", "immutable: true, data: {a: c}"),
			want:   []string{"ImmutableField data"},
		},

		"a CRD installed": {after: crd("crds", "v1"), want: []string{"CustomResourceDefinition is created"}},
		"a CRD skipped": {
			after: crd("crds", "v1"), spec: "install: {crds: Skip}", want: []string{"CustomResourceDefinition install.crds is Skip"},
		},
		"a CRD left old": {
			before: crd("crds", "v1"), after: crd("crds", "v2"), spec: "install: {serverSideApply: false}",
			want: []string{"CustomResourceDefinition not in the cluster"},
		},
		"a CRD applied": {before: crd("crds", "v1"), after: crd("crds", "v2"), want: []string{"CustomResourceDefinition whole cluster"}},
		"a CRD replaced": {
			before: crd("crds", "v1"), after: crd("crds", "v2"), spec: "upgrade: {crds: CreateReplace, serverSideApply: disabled}",
			want: []string{"CustomResourceDefinition no longer serves v1"},
		},
		"a CRD left":    {before: crd("crds", "v1"), want: []string{"CustomResourceDefinition stays"}},
		"a CRD deleted": {before: rest + crd("templates", "v1"), after: rest, want: []string{"CustomResourceDefinition is deleted"}},

		"an install": {after: hookJob("pre-upgrade, post-install"), want: []string{"HookRuns a post-install hook"}},
		"an upgrade": {
			before: hookJob("pre-upgrade"), after: rest + hookJob("pre-upgrade"), want: []string{"HookRuns a pre-upgrade hook"},
		},
		"an uninstall": {before: hookJob("pre-delete,pre-upgrade"), want: []string{"HookRuns a pre-delete hook"}},
		"no hooks":     {before: rest, after: hookJob("pre-upgrade"), spec: "upgrade: {disableHooks: true}"},
		"no test":      {after: hookJob("test")},
		"a test":       {after: hookJob("test"), spec: "test: {enable: true}", want: []string{"HookRuns a test hook"}},
		"another test": {after: hookJob("test"), spec: "test: {enable: true, filters: [{name: other}]}"},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := sideOf(t, c.before), sideOf(t, c.after)
			for _, s := range []*Side{&before, &after} {
				if s.Release != nil {
					s.Release = releaseWith(t, cmp.Or(c.kind, "HelmRelease"), c.spec)
				}
			}
			after.Replaces = c.replaces
			got := Compare(before, after, nil).Notes
			if !slices.EqualFunc(got, c.want, func(note v1alpha1.Note, want string) bool {
				reason, words, _ := strings.Cut(want, " ")
				return string(note.Reason) == reason && strings.Contains(note.Message, words) && note.Object != ""
			}) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
