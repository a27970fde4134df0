package contents_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	db  engine.ID = "HelmRelease/db"
	web engine.ID = "Kustomization/web"
)

// fixture is the environment in the namespace shop, whose releases are Ready and have the given inventories.
type fixture struct {
	contents.LiveState
	found contents.Contents
}

func running(inventories map[engine.ID][]string, live ...metav1.Object) *fixture {
	w := &fixture{LiveState: contents.LiveState{Namespace: "shop", Inventory: engine.Inventory{}, Observed: engine.Observations{}}}
	for id, holds := range inventories {
		w.Inventory[id] = engine.Entry{Node: release(id, "{}"), Receipt: "1"}
		w.reports(id, engine.Ready, holds...)
	}
	return w.sees(live...)
}

func release(id engine.ID, spec string) engine.Node {
	return engine.Node{
		ID: id, Kind: nodekind.Object, Stage: engine.StageRelease, Component: id.Name(), After: []engine.ID{"HelmChart/source"},
		Digest: spec, Spec: json.RawMessage(`{"spec": ` + spec + `}`),
	}
}

func (w *fixture) withClusterAccess() *fixture {
	id := render.ClusterAccessID(w.Namespace)
	w.Inventory[id] = engine.Entry{Node: engine.Node{ID: id}}
	return w
}

func planOf(nodes ...engine.Node) engine.Plan { return engine.Plan{Nodes: nodes} }

func (w *fixture) reports(id engine.ID, verdict engine.Status, holds ...string) {
	w.Observed[id] = engine.Observation{
		Presence: engine.Intact, Receipt: "1", Digest: w.Inventory[id].Digest, Status: verdict, Objects: append([]string{}, holds...),
	}
}

func (w *fixture) sees(live ...metav1.Object) *fixture {
	w.Live = nil
	for _, obj := range live {
		if l, ok := contents.Read(obj); ok {
			w.Live = append(w.Live, l)
		}
	}
	w.found = w.Find(w.found)
	return w
}

func claim(name string, edits ...func(*metav1.ObjectMeta)) *corev1.PersistentVolumeClaim {
	c := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}}
	for _, edit := range edits {
		edit(&c.ObjectMeta)
	}
	return c
}

func ownedBy(apiVersion, kind, name string) func(*metav1.ObjectMeta) {
	return func(m *metav1.ObjectMeta) {
		m.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name}}
	}
}

func appliedByDB(m *metav1.ObjectMeta) {
	m.Labels = map[string]string{"helm.toolkit.fluxcd.io/name": "db", "helm.toolkit.fluxcd.io/namespace": "shop"}
}

func keptByItsChart(m *metav1.ObjectMeta) {
	m.Annotations = map[string]string{"helm.sh/resource-policy": "keep"}
}

func keptByUs(m *metav1.ObjectMeta) { m.Annotations = contents.KeepAnnotations() }

func statefulSet(name string, edits ...func(*metav1.ObjectMeta)) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: claim(name, edits...).ObjectMeta,
		Spec:       appsv1.StatefulSetSpec{VolumeClaimTemplates: []corev1.PersistentVolumeClaim{*claim("data")}},
	}
}

func held(name string) string { return "shop_" + name + "__PersistentVolumeClaim" }

func names(claims []v1alpha1.VolumeClaim) string {
	var all []string
	for _, c := range claims {
		all = append(all, c.Name+map[bool]string{true: "(stays)"}[c.Stays])
	}
	return strings.Join(all, " ")
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const (
	operatorsResource = "shop_pg_example.com_Cluster"
	operatorsKind     = "_clusters.example.com_apiextensions.k8s.io_CustomResourceDefinition"
)

var ownedByOperator = ownedBy("example.com/v1", "Cluster", "pg")

func TestWhoseAClaimIs(t *testing.T) {
	w := running(map[engine.ID][]string{
		db: {held("plain"), held("marked"), held("ours"), held("absent"), "shop_set_apps_StatefulSet", operatorsResource},
	},
		claim("plain"), claim("marked", keptByItsChart), claim("ours", keptByUs), claim("by-hand"),
		statefulSet("set"), claim("data-set-0"), claim("data-set-12", ownedBy("apps/v1", "StatefulSet", "set")), claim("data-set-other-0"),
		claim("pg-1", ownedByOperator), statefulSet("pg", ownedByOperator), claim("data-pg-0"),
		claim("pod-scratch", ownedBy("v1", "Pod", "pod"), appliedByDB),
	)
	equal(t, "claims", names(w.found.Of("db").Claims), "data-pg-0(stays) data-set-0(stays) data-set-12 marked(stays) ours pg-1 plain")
	equal(t, "unused", names(w.found.Unused), "")
	equal(t, "exposed", fmt.Sprint(w.Exposed(w.found)), "[PersistentVolumeClaim/plain]")
}

func TestAClaimCountsBeforeFluxReportsIt(t *testing.T) {
	w := running(map[engine.ID][]string{db: nil})
	w.reports(db, engine.Working)
	w.sees(claim("new", appliedByDB))
	equal(t, "claims", names(w.found.Of("db").Claims), "new")
	equal(t, "exposed", len(w.Exposed(w.found)), 1)
}

func TestWhatCannotBeSeenStaysAsItWas(t *testing.T) {
	w := running(map[engine.ID][]string{db: {held("data")}}, claim("data"), claim("old", appliedByDB))
	before := w.found
	w.ClaimsUnseen = true
	w.Observed[db] = engine.Observation{}
	equal(t, "contents", w.sees().found, before)
	equal(t, "unused", names(before.Unused), "old")
}

func TestAClaimThatAWorkloadMountsIsNotUnused(t *testing.T) {
	w := running(map[engine.ID][]string{db: {held("data")}}, claim("data"))
	w.reports(db, engine.Ready)
	equal(t, "unused", names(w.sees(claim("data")).found.Unused), "data")
	user := &appsv1.Deployment{ObjectMeta: claim("user").ObjectMeta}
	user.Spec.Template.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	}}}
	equal(t, "unused", names(w.sees(claim("data"), user).found.Unused), "")
	equal(t, "unused", names(w.sees(claim("data")).found.Unused), "data")
}

func TestOnlyAccessToTheClusterLooksBeyondTheNamespace(t *testing.T) {
	w := running(map[engine.ID][]string{
		db: {"theirs_api_apps_Deployment", "_made__Namespace", "any_role_rbac.authorization.k8s.io_ClusterRole"},
	})
	equal(t, "namespaces", w.Namespaces(w.found), []string{"shop"})
	equal(t, "objects", w.found.Objects(), nil)
	equal(t, "namespaces", w.withClusterAccess().Namespaces(w.found), []string{"made", "shop", "theirs"})
}

func TestLosses(t *testing.T) {
	same, other := release(db, "{}"), release(web, "{}")
	replaced, retained := same, planOf(other)
	replaced.Identity = "another chart"
	retained.Retain = []string{"db"}
	const remediated = `{"install": {"remediation": {"retries": 3}}}`
	for name, c := range map[string]struct {
		db, web []string
		plan    engine.Plan
		want    string
	}{
		"no change":  {[]string{held("data")}, nil, planOf(same, other), ""},
		"an upgrade": {[]string{held("data")}, nil, planOf(release(db, remediated), other), ""},
		"a removal": {
			[]string{held("data")}, nil, planOf(other), "db would be uninstalled, and its volume claim shop/data deleted, with its data",
		},
		"a replacement":  {[]string{held("data")}, nil, planOf(replaced, other), "its volume claim shop/data deleted"},
		"retained":       {[]string{held("data")}, nil, retained, ""},
		"left":           {[]string{held("data")}, nil, engine.Plan{Nodes: []engine.Node{other}, LeftRunning: []engine.Node{same}}, ""},
		"another has it": {[]string{held("data")}, []string{held("data")}, planOf(other), ""},
		"its namespace": {
			[]string{"_shop__Namespace"}, []string{held("data")}, planOf(other), "volume claim shop/data may go with its Namespace/shop",
		},
		"its kind": {
			[]string{operatorsKind}, []string{operatorsResource}, planOf(other),
			"volume claim shop/pg-1 may go with its CustomResourceDefinition/",
		},
		"force": {
			nil, []string{held("data")}, planOf(same, release(web, `{"force": true}`)), "web may lose volume claim shop/data",
		},
		"remediation": {
			[]string{held("data")}, nil, planOf(release(db, `{"upgrade": {"remediation": {"strategy": "uninstall"}}}`), other),
			"its remediation strategy",
		},
		"an install beside a change": {
			[]string{held("data")}, nil, planOf(release(db, "{ }"), other, release("HelmRelease/new", remediated)),
			"new may lose volume claim shop/data",
		},
		"an install alone": {[]string{held("data")}, nil, planOf(same, other, release("HelmRelease/new", remediated)), ""},
	} {
		w := running(map[engine.ID][]string{db: c.db, web: c.web}).withClusterAccess().sees(claim("data"), claim("pg-1", ownedByOperator))
		if _, got := w.found.Losses(c.plan, w.Inventory).Split(); len(got) != min(len(c.want), 1) ||
			c.want != "" && !strings.Contains(got[0], c.want) {
			t.Errorf("%s: the losses are %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatATeardownLoses(t *testing.T) {
	w := running(map[engine.ID][]string{db: {held("data"), held("marked")}, web: {held("files")}},
		claim("data"), claim("marked", keptByItsChart), claim("files"), claim("by-hand"))
	equal(t, "with the namespace", names(w.found.Lost(contents.Teardown{Namespace: "shop"}, w.Live)), "by-hand data files marked")
	equal(t, "without", names(w.found.Lost(contents.Teardown{Namespace: "shop", KeepsNamespace: true, Retained: []string{"web"}}, w.Live)),
		"data")
}

// decided has db and web in its plan, of which the given ones are ready.
func (w *fixture) decided(ready ...engine.ID) contents.Decided {
	w.Plan = planOf(w.Inventory[db].Node, w.Inventory[web].Node)
	state := engine.State{Nodes: map[engine.ID]engine.Progress{}}
	for _, id := range ready {
		state.Nodes[id] = engine.Progress{ReadyAt: time.Unix(1, 0)}
	}
	return contents.Decided{LiveState: w.LiveState, Contents: w.Find(w.found),
		Decision: engine.Decision{State: state, Inventory: w.Inventory}}
}

func TestWhatIsKeptWhileAReleaseChanges(t *testing.T) {
	const settings, shared, api = "shop_settings__ConfigMap", "shop_shared__ConfigMap", "shop_api_apps_Deployment"
	w := running(map[engine.ID][]string{db: {settings, shared, api, held("data"), operatorsResource}, web: {shared}},
		claim("pg-1", ownedByOperator))
	step := w.Inventory[db]
	step.Pending = engine.Apply
	equal(t, "alone", fmt.Sprint(w.decided(web).Guard(step)), "{[Cluster/pg ConfigMap/shared] [] []}")
	equal(t, "beside another", fmt.Sprint(w.decided().Guard(step)),
		"{[Cluster/pg ConfigMap/shared] [ConfigMap/settings Deployment/api] []}")
	unpruned := engine.Entry{Node: release(web, `{"prune": false}`), Pending: engine.Apply}
	equal(t, "without pruning", fmt.Sprint(w.decided().Guard(unpruned)), "{[] [] []}")

	scene := w.decided()
	scene.Decision.Writes = []engine.Entry{step}
	keeps := contents.Keeps{}.Planning(scene)
	settled := func(ready ...engine.ID) string {
		s := keeps.Settle(w.decided(ready...))
		for _, list := range [][]contents.Held{s.Unkept, s.Dropped} {
			slices.SortFunc(list, func(a, b contents.Held) int { return strings.Compare(a.String(), b.String()) })
		}
		return fmt.Sprint("released ", s.Unkept, ", dropped ", s.Dropped, ", left ", len(s.Left[db].Objects))
	}
	w.reports(db, engine.Ready)
	equal(t, "before all is ready", settled(db), "released [], dropped [], left 4")
	equal(t, "then", settled(db, web), "released [Cluster/pg ConfigMap/shared], dropped [ConfigMap/settings Deployment/api], left 0")
	w.reports(db, engine.Expired)
	equal(t, "after a timeout", settled(), "released [], dropped [], left 4")
	equal(t, "with no taker left", settled(web), "released [Cluster/pg], dropped [ConfigMap/settings Deployment/api], left 1")
	w.Observed[db] = engine.Observation{}
	equal(t, "unseen", settled(db, web), "released [], dropped [], left 4")
}

func TestADroppedOwnerStillCarriesItsClaims(t *testing.T) {
	live := []metav1.Object{
		statefulSet("set"), claim("data-set-0", ownedBy("apps/v1", "StatefulSet", "set")),
		statefulSet("pg", ownedByOperator), claim("data-pg-0", ownedBy("apps/v1", "StatefulSet", "pg")),
	}
	w := running(map[engine.ID][]string{db: {"shop_set_apps_StatefulSet", operatorsResource}, web: nil}, live...)
	keeps := contents.Keeps{db: {Objects: w.found.Of("db").Objects}}
	w.reports(db, engine.Ready)
	s := keeps.Settle(w.sees(live...).decided(db, web))
	equal(t, "released and dropped", fmt.Sprint(s.Unkept, s.Dropped), "[Cluster/pg] [StatefulSet/set]")
	equal(t, "what is parted from it", names(w.OwnedBy(s.Dropped[0].Object)), "data-set-0")

	w.ClaimsUnseen = true
	equal(t, "dropped unseen", len(keeps.Settle(w.sees().decided(db, web)).Dropped), 0)
}

func TestAReleaseWithoutAnInventoryHasWhatItsLabelsSay(t *testing.T) {
	w := running(map[engine.ID][]string{db: nil})
	w.Observed[db] = engine.Observation{Presence: engine.Intact, Status: engine.Ready}
	equal(t, "claims", names(w.sees(claim("data", appliedByDB)).found.Of("db").Claims), "data")
}

func TestAReleaseAmongAComponentsObjectsCarriesItsClaims(t *testing.T) {
	w := running(map[engine.ID][]string{web: {"shop_db_helm.toolkit.fluxcd.io_HelmRelease"}},
		claim("data", appliedByDB), statefulSet("set", appliedByDB), claim("data-set-0"))
	equal(t, "claims", names(w.found.Of("web").Claims), "data data-set-0(stays)")
	equal(t, "what goes with it", names(w.OwnedBy(w.found.Of("web").Objects[0])), "data")
}

func TestAClaimIsProtectedBeforeItsReleaseIsTakenOver(t *testing.T) {
	ofRelease := func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{"meta.helm.sh/release-name": "old"} }
	w := running(nil, claim("data", ofRelease), claim("other"))
	access := engine.Node{ID: "RoleBinding/deployer", Stage: engine.StageAccess}
	w.Plan = planOf(access, release(db, `{"releaseName": "old"}`))
	equal(t, "without access", len(w.Inherited()), 0)
	w.Inventory[access.ID] = engine.Entry{Node: access, Receipt: "1"}
	equal(t, "with it", fmt.Sprint(w.Inherited()), "[PersistentVolumeClaim/data]")
}

func TestAnUninstallSparesAllButTheClaimsThatItHasConsentFor(t *testing.T) {
	w := running(map[engine.ID][]string{db: {held("data"), held("marked")}, web: {"shop_settings__ConfigMap"}},
		claim("data"), claim("marked", keptByItsChart), claim("by-hand"))
	step := w.Inventory[db]
	step.Pending = engine.Remove
	step.Removing = true
	spared := func() string { return fmt.Sprint(slices.Compact(w.decided().Spared(step).Objects)) }
	equal(t, "spared", spared(), "[PersistentVolumeClaim/marked PersistentVolumeClaim/by-hand]")
	w.reports(db, engine.Working, held("data"))
	equal(t, "during an attempt", spared(), "[ConfigMap/settings PersistentVolumeClaim/marked PersistentVolumeClaim/by-hand]")
}
