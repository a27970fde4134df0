// Package usage sums the CPU and memory that Pods ask for, as Kubernetes' quota does. It is pure.
package usage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	byLabel      = "label"
	byAnnotation = "annotation"
	// maxValue bounds a group's name, because an annotation can have 256 KiB.
	maxValue = 256
)

// By says which Pods are summed together.
type By struct {
	kind, key string
	// PerCluster keeps the Pods of different clusters apart.
	PerCluster bool
}

// ParseBy reads environment, tenant, label:KEY or annotation:KEY.
func ParseBy(text string) (By, error) {
	kind, key, _ := strings.Cut(text, ":")
	switch {
	case text == v1alpha1.UsageByEnvironment, text == v1alpha1.UsageByTenant:
	case kind != byLabel && kind != byAnnotation:
		return By{}, errors.New("must be environment, tenant, label:KEY or annotation:KEY")
	case len(validation.IsQualifiedName(strings.ToLower(key))) > 0:
		return By{}, fmt.Errorf("needs a valid key, as in %s:example.com/product", kind)
	case key == corev1.LastAppliedConfigAnnotation:
		return By{}, errors.New("cannot be " + key + ", which holds the whole Pod; use another key")
	}
	return By{kind: kind, key: key}, nil
}

func (b By) String() string { return strings.TrimSuffix(b.kind+":"+b.key, ":") }

// group returns the group of one of env's Pods.
func (b By) group(env Environment, pod *corev1.Pod) (key v1alpha1.UsageKey) {
	switch b.kind {
	case v1alpha1.UsageByEnvironment:
		key = v1alpha1.UsageKey{Tenant: env.Tenant, Environment: env.Name, Cluster: env.Cluster}
	case v1alpha1.UsageByTenant:
		key.Tenant = env.Tenant
	case byLabel:
		var own bool
		if key.Value, own = pod.Labels[b.key]; !own {
			key.Value = env.Labels[b.key]
		}
	case byAnnotation:
		key.Value = shorten(pod.Annotations[b.key])
	}
	if b.PerCluster {
		key.Cluster = env.Cluster
	}
	return key
}

// defaultGroup is the group of env's Pods that have no labels or annotations.
func (b By) defaultGroup(env Environment) v1alpha1.UsageKey { return b.group(env, &corev1.Pod{}) }

// shorten gives valid text of a bounded length, and keeps long values apart.
func shorten(value string) string {
	if len(value) > maxValue {
		sum := sha256.Sum256([]byte(value))
		value = fmt.Sprintf("%s…%x", value[:maxValue], sum[:6])
	}
	return strings.ToValidUTF8(value, "\uFFFD")
}
