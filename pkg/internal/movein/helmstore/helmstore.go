// Package helmstore reads the Secrets in which Helm keeps its releases. It is pure.
//
// A release holds values and rendered Secrets, so none of it may be stored, logged or shown as it is.
package helmstore

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
)

// Deployed is the status of a release that has succeeded.
const Deployed = "deployed"

// maxSize limits a release once it is unpacked.
const maxSize = 64 << 20

// Release is one revision of a Helm release.
type Release struct {
	Name string `json:"name"`
	// Namespace is where it deploys to, which need not be where it is stored.
	Namespace string `json:"namespace"`
	Info      struct {
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"metadata"`
	} `json:"chart"`
	// Config holds the values that it was given.
	Config   json.RawMessage `json:"config"`
	Manifest string          `json:"manifest"`
	Hooks    []Hook          `json:"hooks"`
}

// Hook is an object that Helm makes on the given events.
type Hook struct {
	Kind     string   `json:"kind"`
	Name     string   `json:"name"`
	Manifest string   `json:"manifest"`
	Events   []string `json:"events"`
	LastRun  struct {
		Phase string `json:"phase"`
	} `json:"last_run"`
}

// Pending reports whether the attempt that made r has not ended.
func (r *Release) Pending() bool { return strings.HasPrefix(r.Info.Status, "pending-") }

// Name is that of hr's release in Helm's storage, where a long one is cut.
func Name(hr *helmv2.HelmRelease) string {
	name := hr.GetReleaseName()
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%.40s-%.6x", name, sha256.Sum256([]byte(name)))
}

// Latest reads the newest revision among the Secrets of one release. It is nil if there are none.
func Latest(secrets []corev1.Secret) (*Release, error) {
	if len(secrets) == 0 {
		return nil, nil
	}
	return read(slices.MaxFunc(secrets, byVersion))
}

// All reads the revisions among the Secrets of one release, oldest first.
func All(secrets []corev1.Secret) (all []*Release, err error) {
	for _, secret := range Sorted(secrets) {
		release, err := read(secret)
		if err != nil {
			return nil, err
		}
		all = append(all, release)
	}
	return all, nil
}

// Sorted gives the Secrets of one release, oldest first.
func Sorted(secrets []corev1.Secret) []corev1.Secret {
	return slices.SortedFunc(slices.Values(secrets), byVersion)
}

func read(secret corev1.Secret) (*Release, error) {
	release := &Release{}
	if decode(secret.Data["release"], release) != nil {
		// The cause could quote the content.
		return nil, fmt.Errorf("the Secret %s/%s does not hold a Helm release of at most %d MiB",
			secret.Namespace, secret.Name, maxSize>>20)
	}
	return release, nil
}

func byVersion(a, b corev1.Secret) int { return version(a) - version(b) }

func version(secret corev1.Secret) int {
	n, _ := strconv.Atoi(secret.Labels["version"])
	return n
}

func decode(data []byte, into any) error {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(unpacked, maxSize)).Decode(into)
}

// The phases of a hook that Helm records. One that has succeeded stays Running until the record is next written.
const (
	HookRunning   = "Running"
	HookFailed    = "Failed"
	HookSucceeded = "Succeeded"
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

// Skipped is what an upgrade has left out of the failed install before it.
type Skipped struct {
	// Hooks run only on an install, and have not succeeded.
	Hooks []string
	// Untried is set if that failure says nothing of the present chart and values: the install had others, or was canceled.
	Untried bool
}

// SkippedHooks is for a release that Flux has upgraded. It is empty unless the install before had failed.
func SkippedHooks(secrets []corev1.Secret) (skipped Skipped, err error) {
	all, err := All(secrets)
	if len(all) == 0 || slices.ContainsFunc(all, func(r *Release) bool { return r.Info.Description == installed }) {
		return skipped, err
	}
	// A fault while the records are deleted leaves the failed install's. Any other lone one is a later attempt.
	if len(all) == 1 && secrets[0].Labels["status"] != "failed" {
		return skipped, nil
	}
	// Helm prunes a good install only after a later success.
	pruned := !slices.ContainsFunc(secrets, func(s corev1.Secret) bool { return version(s) == 1 })
	if pruned && slices.ContainsFunc(all[:len(all)-1], func(r *Release) bool { return r.Info.Description == upgraded }) {
		return skipped, nil
	}
	first, last := all[0], all[len(all)-1]
	canceled := strings.HasSuffix(first.Info.Description, "context canceled")
	skipped.Untried = canceled || first.Chart != last.Chart || !bytes.Equal(first.Config, last.Config)
	// An upgrade can render other hooks, or name them otherwise.
	for _, hook := range first.Hooks {
		if hook.runsOn("install") && !hook.runsOn("upgrade") && hook.LastRun.Phase != HookSucceeded {
			skipped.Hooks = append(skipped.Hooks, hook.Kind+"/"+hook.Name)
		}
	}
	return skipped, nil
}

func (h Hook) runsOn(action string) bool {
	return slices.ContainsFunc(h.Events, func(event string) bool { return strings.HasSuffix(event, "-"+action) })
}

// HooksIn lists the Jobs and Pods among the hooks in one of the phases. The release may be nil.
func (r *Release) HooksIn(phases ...string) (hooks []Object) {
	if r == nil {
		return nil
	}
	for _, hook := range r.Hooks {
		if slices.Contains(phases, hook.LastRun.Phase) {
			hooks = append(hooks, (&Release{Namespace: r.Namespace, Manifest: hook.Manifest}).Objects()...)
		}
	}
	return slices.DeleteFunc(hooks, func(o Object) bool {
		return !slices.Contains([]string{"batch/v1 Job", "v1 Pod"}, o.APIVersion+" "+o.Kind)
	})
}
