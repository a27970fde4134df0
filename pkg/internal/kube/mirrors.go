package kube

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// mirrorRules spare the server a watch for each namespace on the kinds that most charts have.
func mirrorRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		allow("", "configmaps", "list", "watch"),
		allow("autoscaling", "horizontalpodautoscalers", "list", "watch"),
		allow("policy", "poddisruptionbudgets", "list", "watch"),
		allow("networking.k8s.io", "networkpolicies", "list", "watch"),
		allow(rbacv1.GroupName, "roles", "list", "watch"),
	}
}

// Mirrors watches the kinds that components have deployed, each from the first need on. It has one watch on
// a kind if the server may do that, and otherwise one for each environment, under that one's ServiceAccount.
type Mirrors struct {
	ctx      context.Context
	accounts *Accounts
	changed  func(client.Object)

	mu sync.Mutex
	// running is by the namespace of the account that watches, which is empty for the server's own.
	running map[string]map[scope]*mirror
}

// scope is one resource in a namespace, or in all.
type scope struct {
	resource  schema.GroupVersionResource
	namespace string
}

type mirror struct {
	informer toolscache.SharedIndexInformer
	stop     context.CancelFunc
	failure  atomic.Pointer[failure]
}

type failure struct {
	at        time.Time
	forbidden bool
}

// NewMirrors returns Mirrors that last until ctx ends. They call changed with each object that comes or goes, or whose status changes.
func NewMirrors(ctx context.Context, accounts *Accounts, changed func(client.Object)) *Mirrors {
	return &Mirrors{ctx: ctx, accounts: accounts, changed: changed, running: map[string]map[scope]*mirror{}}
}

// Follow has the environment in a namespace follow these objects, and no others. It returns what is known of each: nil for
// one that was not there when the watch last heard. Those whose watch is starting, or has failed, are left out.
func (m *Mirrors) Follow(namespace string, objects []v1alpha1.Object) map[v1alpha1.Object]metav1.Object {
	mappings := map[schema.GroupKind]*meta.RESTMapping{}
	for _, o := range objects {
		if kind := (schema.GroupKind{Group: o.Group, Kind: o.Kind}); mappings[kind] == nil {
			mappings[kind], _ = m.accounts.mapper.RESTMapping(kind) // Whoever reads it next gets the error.
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known, used := map[v1alpha1.Object]metav1.Object{}, map[*mirror]bool{}
	for _, o := range objects {
		mapping := mappings[schema.GroupKind{Group: o.Group, Kind: o.Kind}]
		if mapping == nil {
			continue
		}
		w, key := m.mirrorOf(namespace, o, mapping)
		used[w] = true
		if w.failure.Load() == nil && w.informer.HasSynced() {
			item, _, _ := w.informer.GetStore().GetByKey(key.String())
			known[o], _ = item.(metav1.Object)
		}
	}
	maps.DeleteFunc(m.running[namespace], func(_ scope, w *mirror) bool {
		if !used[w] {
			w.stop()
		}
		return !used[w]
	})
	if len(m.running[namespace]) == 0 {
		delete(m.running, namespace)
	}
	return known
}

func (m *Mirrors) mirrorOf(account string, o v1alpha1.Object, mapping *meta.RESTMapping) (*mirror, toolscache.ObjectName) {
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		// Only the environment's own rights can show that this is not a stranger's.
		return m.mirror(account, scope{resource: mapping.Resource}, o), toolscache.ObjectName{Name: o.Name}
	}
	w := m.mirror("", scope{resource: mapping.Resource}, o)
	if f := w.failure.Load(); f != nil && f.forbidden {
		w = m.mirror(account, scope{mapping.Resource, o.Namespace}, o)
	}
	return w, toolscache.NewObjectName(o.Namespace, o.Name)
}

// mirror starts one for objects like o, unless it runs or has failed just now. What the server itself may not watch is not tried again.
func (m *Mirrors) mirror(account string, s scope, o v1alpha1.Object) *mirror {
	if w := m.running[account][s]; w != nil {
		if f := w.failure.Load(); f == nil || time.Since(f.at) < watchAgain || f.forbidden && account == "" {
			return w
		}
	}
	ctx, stop := context.WithCancel(m.ctx)
	w := &mirror{informer: m.informer(account, s, o), stop: stop}
	// These fail only once the informer runs.
	_ = w.informer.SetTransform(trim)
	_, _ = w.informer.AddEventHandler(m.handler())
	_ = w.informer.SetWatchErrorHandlerWithContext(giveUp(func(err error) {
		w.failure.Store(&failure{time.Now(), apierrors.IsForbidden(err)})
		stop()
		// Whoever has relied on it must look for itself now.
		for _, item := range w.informer.GetStore().List() {
			m.changed(item.(client.Object))
		}
	}))
	go w.informer.RunWithContext(ctx)

	if m.running[account] == nil {
		m.running[account] = map[scope]*mirror{}
	}
	m.running[account][s] = w
	return w
}

// informer asks only for metadata where a kind has no status to judge, so no Secret's value is sent.
func (m *Mirrors) informer(account string, s scope, o v1alpha1.Object) toolscache.SharedIndexInformer {
	watching := &http.Client{Transport: m.accounts.transport(account)}
	if contents.HasStatus(o) {
		c, err := dynamic.NewForConfigAndClient(m.accounts.config, watching)
		utilruntime.Must(err) // NewAccounts has made clients of this very config.
		return dynamicinformer.NewFilteredDynamicInformer(c, s.resource, s.namespace, 0, nil, nil).Informer()
	}
	c, err := metadata.NewForConfigAndClient(m.accounts.config, watching)
	utilruntime.Must(err)
	return metadatainformer.NewFilteredMetadataInformer(c, s.resource, s.namespace, 0, nil, func(options *metav1.ListOptions) {
		if o.Group == "" && o.Kind == "Secret" {
			options.FieldSelector = "type!=helm.sh/release.v1"
		}
	}).Informer()
}

func (m *Mirrors) handler() toolscache.ResourceEventHandler {
	h := handler(m.changed)
	h.UpdateFunc = func(old, item any) {
		if after := item.(client.Object); differ(old.(client.Object), after) {
			m.changed(after)
		}
	}
	return h
}
