package helmstore

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The phases of a hook that Helm records. One that has succeeded stays Running until the record is next written.
const (
	HookRunning = "Running"
	HookFailed  = "Failed"
)

// NeverDeployed reports whether the Secrets of a release hold attempts, and none that has succeeded.
// Helm never prunes the last success.
func NeverDeployed(secrets []corev1.Secret) bool {
	return len(secrets) > 0 && !slices.ContainsFunc(secrets, func(s corev1.Secret) bool {
		return !slices.Contains([]string{"failed", "pending-install", "pending-upgrade"}, s.Labels["status"])
	})
}

// HooksIn lists the Jobs and Pods among the hooks in a phase. The release may be nil.
func (r *Release) HooksIn(phase string) (hooks []Object) {
	if r == nil {
		return nil
	}
	for _, hook := range r.Hooks {
		if hook.LastRun.Phase == phase {
			hooks = append(hooks, (&Release{Namespace: r.Namespace, Manifest: hook.Manifest}).Objects()...)
		}
	}
	return slices.DeleteFunc(hooks, func(o Object) bool {
		return !slices.Contains([]string{"batch/v1 Job", "v1 Pod"}, o.APIVersion+" "+o.Kind)
	})
}
