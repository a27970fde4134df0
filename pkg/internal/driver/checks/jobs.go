package checks

import (
	"context"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// keepFor is how long Kubernetes keeps a Job that has ended, and so its log.
	keepFor = 7 * 24 * time.Hour
	// nonRoot is the user that distroless images have. Pod Security takes no name, and most images have root.
	nonRoot = 65532
)

// withPods is needed because the API server leaves a deleted Job's Pods behind by default.
var withPods = client.PropagationPolicy(metav1.DeletePropagationBackground)

// Jobs runs those of checks.
type Jobs struct {
	// As gives the client with the rights of the environment in a namespace.
	As         func(namespace string) client.Client
	Namespaces client.Reader
}

func (j Jobs) observe(ctx context.Context, namespace, name string) engine.Observation {
	job, err := driver.Get(ctx, j.As(namespace), client.ObjectKey{Namespace: namespace, Name: name}, &batchv1.Job{})
	if err != nil {
		return engine.Observation{Message: "cannot read Job " + name + ": " + err.Error()}
	} else if job == nil {
		return engine.Observation{Presence: engine.Absent}
	}
	o := engine.Observation{Presence: engine.Intact, Status: engine.Working, Message: "Job " + name + " has not finished"}
	switch readiness.JobEnd(job).Type {
	case batchv1.JobComplete:
		o.Status = engine.Ready
		o.Message = "passed"
	case batchv1.JobFailed:
		o.Status = engine.Stalled
		o.Message = "Job " + name + " has failed"
		o.Problem = engine.Problem{
			Reason: v1alpha1.ReasonFailedCheck, Summary: "the check has failed", Remedy: "to run it again: " + engine.RetryCommand,
		}
	}
	return o
}

func (j Jobs) start(ctx context.Context, t driver.Target, component, name string, check model.JobCheck) error {
	ns, err := driver.Namespace(ctx, j.Namespaces, t.Namespace)
	if err != nil {
		return err
	} else if ns == nil {
		return driver.Refuse(engine.Unready, "namespace %s does not exist", t.Namespace)
	}
	if err := j.retire(ctx, t.Namespace, component, name); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(j.As(t.Namespace).Create(ctx, jobFor(ns, component, name, check)))
}

func jobFor(ns *corev1.Namespace, component, name string, check model.JobCheck) *batchv1.Job {
	container := corev1.Container{
		Name: "check", Image: check.Image, Command: check.Command, Args: check.Args, EnvFrom: check.EnvFrom, Resources: check.Resources,
		SecurityContext: &corev1.SecurityContext{AllowPrivilegeEscalation: new(false)},
	}
	for _, key := range slices.Sorted(maps.Keys(check.Env)) {
		container.Env = append(container.Env, corev1.EnvVar{Name: key, Value: check.Env[key]})
	}
	// Elsewhere the image keeps its own user, which its files may need.
	if model.Level(ns.Labels[model.LabelEnforce]) == model.Restricted {
		container.SecurityContext.RunAsNonRoot = new(true)
		container.SecurityContext.RunAsUser = new(int64(nonRoot))
		container.SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
		container.SecurityContext.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	labels := map[string]string{render.LabelCheck: component}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: name, Labels: labels},
		Spec: batchv1.JobSpec{
			BackoffLimit: new(int32(0)), TTLSecondsAfterFinished: new(int32(keepFor / time.Second)),
			// A Pod that was drained or preempted has given no answer, and is replaced.
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action: batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{
					{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue},
				},
			}}},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
				RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{container},
				ImagePullSecrets: check.ImagePullSecrets, ServiceAccountName: check.ServiceAccountName,
				AutomountServiceAccountToken: new(check.ServiceAccountName != ""),
			}},
		},
	}
}

// retire deletes the runs before the named one, but for the last that has a log and did not pass.
func (j Jobs) retire(ctx context.Context, namespace, component, next string) error {
	account, ofCheck := j.As(namespace), client.MatchingLabels{render.LabelCheck: component}
	var jobs batchv1.JobList
	var pods corev1.PodList
	for _, list := range []client.ObjectList{&jobs, &pods} {
		if err := account.List(ctx, list, client.InNamespace(namespace), ofCheck); err != nil {
			return err
		}
	}
	slices.SortFunc(jobs.Items, func(a, b batchv1.Job) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	kept := false
	for _, job := range jobs.Items {
		i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool {
			return metav1.IsControlledBy(&pod, &job) && (pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodFailed)
		})
		var err error
		switch {
		case job.Name == next:
		case kept || i < 0 || readiness.JobEnd(&job).Type == batchv1.JobComplete:
			err = account.Delete(ctx, &job, withPods)
		default:
			kept = true
			err = stop(ctx, account, pods.Items, &job)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// stop ends a Job's Pods by a deadline of their own. Unlike the Job's, that leaves them and their logs.
func stop(ctx context.Context, account client.Client, pods []corev1.Pod, job *batchv1.Job) error {
	deadline := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"activeDeadlineSeconds": 1}}`))
	for _, pod := range pods {
		if !metav1.IsControlledBy(&pod, job) || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		if err := account.Patch(ctx, &pod, deadline); err != nil {
			return err
		}
	}
	return nil
}

func (j Jobs) remove(ctx context.Context, namespace string, e engine.Entry) error {
	// The environment's rights go with its namespace.
	if ns, err := driver.Namespace(ctx, j.Namespaces, namespace); err != nil || ns == nil || ns.DeletionTimestamp != nil {
		return err
	}
	ofCheck := client.MatchingLabels{render.LabelCheck: e.Component}
	err := j.As(namespace).DeleteAllOf(ctx, &batchv1.Job{}, client.InNamespace(namespace), ofCheck, withPods)
	if apierrors.IsForbidden(err) && e.Receipt == "" {
		// A role that has never allowed a Job must not keep the check for ever.
		return nil
	}
	return err
}
