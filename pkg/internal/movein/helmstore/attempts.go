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

// How Helm describes a success. A revision's status does not tell, once it is superseded.
const (
	installed = "Install complete"
	upgraded  = "Upgrade complete"
)

// NeverDeployed reports whether the Secrets of a release hold attempts, and none that has succeeded.
// Helm never prunes the last success.
func NeverDeployed(secrets []corev1.Secret) bool {
	return len(secrets) > 0 && !slices.ContainsFunc(secrets, func(s corev1.Secret) bool {
		return !slices.Contains([]string{"failed", "pending-install", "pending-upgrade"}, s.Labels["status"])
	})
}

// SkippedHooks names the hooks that run only on an install, where the install failed without them and an upgrade has followed.
func SkippedHooks(secrets []corev1.Secret) (skipped []string, err error) {
	all, err := All(secrets)
	if len(all) < 2 || slices.ContainsFunc(all, func(r *Release) bool { return r.Info.Description == installed }) {
		return nil, err
	}
	// Helm prunes a good install only after a later success.
	pruned := !slices.ContainsFunc(secrets, func(s corev1.Secret) bool { return version(s) == 1 })
	if pruned && slices.ContainsFunc(all[:len(all)-1], func(r *Release) bool { return r.Info.Description == upgraded }) {
		return nil, nil
	}
	// An upgrade can render other hooks, or name them otherwise.
	for _, hook := range all[0].Hooks {
		if hook.runsOn("install") && !hook.runsOn("upgrade") && hook.LastRun.Phase != hookSucceeded {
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
