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
	for _, secret := range slices.SortedFunc(slices.Values(secrets), byVersion) {
		release, err := read(secret)
		if err != nil {
			return nil, err
		}
		all = append(all, release)
	}
	return all, nil
}

func read(secret corev1.Secret) (*Release, error) {
	release := &Release{}
	if decode(secret.Data["release"], release) != nil {
		// The cause could quote the content.
		return nil, fmt.Errorf("the Secret %s/%s does not hold a Helm release of at most %d MiB", secret.Namespace, secret.Name, maxSize>>20)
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
