package helmstore

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The phases of a hook that Helm records. One that has succeeded stays Running until the record is next written.
const (
	HookRunning   = "Running"
	HookFailed    = "Failed"
	hookSucceeded = "Succeeded"
)

// installed is how Helm describes an install that has succeeded. Its status does not tell, once it is superseded.
const installed = "Install complete"

// NeverDeployed reports whether the Secrets of a release hold attempts, and none that has succeeded.
// Helm never prunes the last success.
func NeverDeployed(secrets []corev1.Secret) bool {
	return len(secrets) > 0 && !slices.ContainsFunc(secrets, func(s corev1.Secret) bool {
		return !slices.Contains([]string{"failed", "pending-install", "pending-upgrade"}, s.Labels["status"])
	})
}

// SkippedHooks names the hooks that run only on an install, where the install failed without them and an upgrade has followed.
func SkippedHooks(secrets []corev1.Secret) (skipped []string, err error) {
	first, err := First(secrets)
	if first == nil || len(secrets) == 1 || first.Info.Description == installed {
		return nil, err
	}
	latest, err := Latest(secrets)
	if err != nil {
		return nil, err
	}
	for _, hook := range latest.Hooks {
		ran := slices.ContainsFunc(first.Hooks, func(h Hook) bool {
			return h.Kind == hook.Kind && h.Name == hook.Name && h.LastRun.Phase == hookSucceeded
		})
		if hook.runsOn("install") && !hook.runsOn("upgrade") && !ran {
			skipped = append(skipped, hook.Kind+"/"+hook.Name)
		}
	}
	return skipped, nil
}

func (h Hook) runsOn(action string) bool {
	return slices.ContainsFunc(h.Events, func(event string) bool { return strings.HasSuffix(event, "-"+action) })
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
