package node

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// cores is the most that one container can request.
const cores = 64

// obstacle returns the state of a Pod that lacks something to start, and otherwise nil.
func (n node) obstacle(ctx context.Context, pod *corev1.Pod) (*state, error) {
	if message, err := n.schedule(ctx, pod); message != "" || err != nil {
		message = "0/1 nodes are available: " + message
		failure := warning{reason: "FailedScheduling", message: message}
		return &state{phase: corev1.PodPending, unschedulable: message, warnings: []warning{failure}}, err
	}
	s := pull(pod)
	lacking := false
	for _, r := range references(pod) {
		message, err := n.lookUp(ctx, pod.Namespace, r)
		switch {
		case err != nil:
			return nil, err
		case message == "":
		case r.volume != "":
			s = waiting(pod, creating, "")
			s.warnings = []warning{{
				reason:  "FailedMount",
				message: fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", r.volume, message),
			}}
			return &s, nil
		default:
			lacking = true
			why := corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: message}
			s.stick(pod, r.container, why, "Error: "+message)
		}
	}
	if !lacking {
		return nil, nil
	}
	return &s, nil
}

// schedule says why the Pod does not fit the node, if it does not. The odd endings are the scheduler's own.
func (n node) schedule(ctx context.Context, pod *corev1.Pod) (string, error) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		switch claim, err := n.CoreV1().PersistentVolumeClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{}); {
		case apierrors.IsNotFound(err):
			return fmt.Sprintf("persistentvolumeclaim %q not found. not found", name), nil
		case err != nil:
			return "", err
		case unprovidable(claim):
			return "pod has unbound immediate PersistentVolumeClaims. not found", nil
		}
	}
	for _, container := range pod.Spec.Containers {
		if container.Resources.Requests.Cpu().Cmp(*resource.NewQuantity(cores, resource.DecimalSI)) > 0 {
			return "1 Insufficient cpu. no new claims to deallocate, " +
				"preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.", nil
		}
	}
	return "", nil
}

// A reference names a secret or configmap. It has a key if it needs one, and either a volume or a container.
type reference struct {
	kind, name, key, volume, container string
	optional                           *bool
}

// references lists what a Pod cannot start without, in the kubelet's order.
func references(pod *corev1.Pod) (all []reference) {
	for _, v := range pod.Spec.Volumes {
		if s := v.Secret; s != nil {
			all = append(all, reference{"secret", s.SecretName, "", v.Name, "", s.Optional})
		}
		if c := v.ConfigMap; c != nil {
			all = append(all, reference{"configmap", c.Name, "", v.Name, "", c.Optional})
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, from := range container.EnvFrom {
			if s := from.SecretRef; s != nil {
				all = append(all, reference{"secret", s.Name, "", "", container.Name, s.Optional})
			}
			if c := from.ConfigMapRef; c != nil {
				all = append(all, reference{"configmap", c.Name, "", "", container.Name, c.Optional})
			}
		}
		for _, variable := range container.Env {
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if s := from.SecretKeyRef; s != nil {
				all = append(all, reference{"secret", s.Name, s.Key, "", container.Name, s.Optional})
			}
			if c := from.ConfigMapKeyRef; c != nil {
				all = append(all, reference{"configmap", c.Name, c.Key, "", container.Name, c.Optional})
			}
		}
	}
	return slices.DeleteFunc(all, func(r reference) bool { return ptr.Deref(r.optional, false) })
}

// lookUp returns the kubelet's complaint about a reference, if it would have one.
func (n node) lookUp(ctx context.Context, namespace string, r reference) (string, error) {
	kind, keys, err := n.keys(ctx, namespace, r)
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("%s %q not found", r.kind, r.name), nil
	case err == nil && r.key != "" && !slices.Contains(keys, r.key):
		return fmt.Sprintf("couldn't find key %s in %s %s/%s", r.key, kind, namespace, r.name), nil
	}
	return "", err
}

func (n node) keys(ctx context.Context, namespace string, r reference) (kind string, keys []string, err error) {
	if r.kind == "secret" {
		secret, err := n.CoreV1().Secrets(namespace).Get(ctx, r.name, metav1.GetOptions{})
		if err != nil {
			return "", nil, err
		}
		return "Secret", slices.Collect(maps.Keys(secret.Data)), nil
	}
	config, err := n.CoreV1().ConfigMaps(namespace).Get(ctx, r.name, metav1.GetOptions{})
	if err != nil {
		return "", nil, err
	}
	return "ConfigMap", slices.Collect(maps.Keys(config.Data)), nil
}
