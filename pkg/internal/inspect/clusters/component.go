package clusters

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// component reaches one of an environment's, as that environment's ServiceAccount. Tenants may read its errors.
type component struct {
	store    *store.Store
	accounts *kube.Accounts
	env      store.Environment
	name     string
}

func (c Clusters) component(ctx context.Context, env store.Environment, name string) (component, error) {
	accounts, err := c.accounts(ctx, env.Cluster)
	if err != nil {
		return component{}, withheld.Errorf(err, "cluster %s cannot be seen; %s", env.Cluster, withheld.Advice(env.Cluster))
	}
	return component{c.Store, accounts, env, name}, nil
}

// load reads the environment anew, and fails unless the namespace is its own.
// The account is named after the namespace, so Kubernetes cannot tell the environment from another that has that now.
func (c component) load(ctx context.Context) (snapshot.Snapshot, error) {
	unread := func(err error) error { return withheld.Errorf(err, "the database cannot be read; try again") }
	s, err := snapshot.Load(ctx, c.store, c.env.Cluster, c.env.Namespace)
	if errors.Is(err, store.ErrNotFound) || err == nil && s.Env.UID != c.env.UID {
		return s, errors.New("environment " + c.env.Name + " has been deleted")
	} else if err != nil {
		return s, unread(err)
	}
	ns, err := driver.Namespace(ctx, c.accounts.Server(), c.env.Namespace)
	if err != nil {
		return s, err
	} else if ns == nil {
		return s, errors.New("namespace " + c.env.Namespace + " does not exist")
	}
	conflict, err := s.Conflict(ctx, ns)
	if err != nil {
		return s, unread(err)
	} else if conflict != "" {
		return s, errors.New(conflict)
	}
	return s, nil
}

func (c component) Check(ctx context.Context) error {
	_, err := c.load(ctx)
	return err
}

func (c component) Pods(ctx context.Context) ([]*corev1.Pod, error) {
	s, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	return s.Pods(ctx, c.accounts, c.name)
}

func (c component) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	var secret corev1.Secret
	return &secret, c.accounts.In(c.env.Namespace).Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret)
}

func (c component) Log(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error) {
	return c.accounts.Log(ctx, c.env.Namespace, pod, options)
}

// Logs reads those of a component. Tenants may read the error.
func (c Clusters) Logs(ctx context.Context, env store.Environment, name string, request logs.Request) error {
	reached, err := c.component(ctx, env, name)
	if err != nil {
		return err
	}
	return logs.Read(ctx, reached, request)
}

// onePod is a component of a single Pod, which needs no search.
type onePod struct {
	component
	key client.ObjectKey
}

func (p onePod) Pods(ctx context.Context) ([]*corev1.Pod, error) {
	if err := p.Check(ctx); err != nil {
		return nil, err
	}
	var pod corev1.Pod
	return []*corev1.Pod{&pod}, p.accounts.In(p.env.Namespace).Get(ctx, p.key, &pod)
}

// PodLogs reads those of the one Pod that the request names. Tenants may read the error.
func (c Clusters) PodLogs(ctx context.Context, env store.Environment, namespace string, request logs.Request) error {
	reached, err := c.component(ctx, env, "")
	if err != nil {
		return err
	}
	return logs.Read(ctx, onePod{reached, client.ObjectKey{Namespace: namespace, Name: request.Pod}}, request)
}

// Workloads lists a component's Deployments, StatefulSets and DaemonSets. Tenants may read the error.
func (c Clusters) Workloads(ctx context.Context, env store.Environment, name string) (workloads []v1alpha1.Workload, err error) {
	reached, err := c.component(ctx, env, name)
	if err != nil {
		return nil, err
	}
	s, err := reached.load(ctx)
	if err != nil {
		return nil, err
	}
	objects, err := s.Made(ctx, reached.accounts, name)
	for _, obj := range objects {
		if w, ok := reload.Describe(tree.Name(obj), obj); ok {
			workloads = append(workloads, w)
		}
	}
	return workloads, err
}

// Restart stamps a workload's Pod template with a time, and deletes a StatefulSet's unready Pods. Tenants may read the error.
func (c Clusters) Restart(ctx context.Context, env store.Environment, workload v1alpha1.Object, at time.Time) error {
	reached, err := c.component(ctx, env, "")
	if err != nil {
		return err
	}
	if err := reached.Check(ctx); err != nil {
		return err
	}
	obj, err := kube.New(workload.Kind)
	if err != nil {
		return err
	}
	obj.SetNamespace(workload.Namespace)
	obj.SetName(workload.Name)
	patch := client.RawPatch(types.MergePatchType, reload.Patch(reload.RequestAnnotation, reload.RequestStamp(at)))
	if err := reached.accounts.In(env.Namespace).Patch(ctx, obj, patch, client.FieldOwner(render.Manager)); err != nil {
		return err
	}
	if set, ok := obj.(*appsv1.StatefulSet); ok {
		return reached.deleteUnready(ctx, set)
	}
	return nil
}

// deleteUnready deletes the Pods that would keep a stamped StatefulSet from rolling out.
func (c component) deleteUnready(ctx context.Context, set *appsv1.StatefulSet) error {
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	if err := c.accounts.Server().List(ctx, &pods, &client.ListOptions{Namespace: set.Namespace, LabelSelector: selector}); err != nil {
		return fmt.Errorf("its Pods cannot be listed, and one that is not ready would hold it up: %w", err)
	}
	for _, pod := range pods.Items {
		if !reload.HoldsUp(&pod, set) {
			continue
		}
		// A conflict is a successor of the same name.
		err := c.accounts.In(c.env.Namespace).Delete(ctx, &pod, client.Preconditions{UID: &pod.UID})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("it waits for Pod %s, which is not ready and cannot be deleted: %w", pod.Name, err)
		}
	}
	return nil
}

// SkipHooks has Flux uninstall a HelmRelease without its chart's hooks. Tenants may read the error.
func (c Clusters) SkipHooks(ctx context.Context, env store.Environment, release string) error {
	reached, err := c.component(ctx, env, "")
	if err != nil {
		return err
	}
	if err := reached.Check(ctx); err != nil {
		return err
	}
	server, hr := reached.accounts.Server(), &helmv2.HelmRelease{}
	if err := server.Get(ctx, client.ObjectKey{Namespace: env.Namespace, Name: release}, hr); err != nil {
		return client.IgnoreNotFound(err)
	}
	// One that stays, as a successor of the same name does, must keep its hooks.
	if hr.DeletionTimestamp == nil {
		return errors.New("its uninstall has not begun; try again")
	}
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "spec": {"uninstall": {"disableHooks": true}}}`, hr.UID)
	return client.IgnoreNotFound(server.Patch(ctx, hr, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(render.Manager)))
}
