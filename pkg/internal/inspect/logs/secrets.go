package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
)

// secrets gathers the values that a request masks. It forgets none, because a Pod keeps the one that it started with.
type secrets struct {
	cluster Cluster
	known   sensitive.Known
	values  map[string]bool
	// room is the bytes that further values may have.
	room   int
	masker atomic.Pointer[sensitive.Masker]
}

func newSecrets(cluster Cluster, known sensitive.Known, room int) *secrets {
	s := &secrets{cluster: cluster, known: known, values: map[string]bool{}, room: room}
	s.masker.Store(new(known.Masker()))
	return s
}

// learn reads the Secrets of the containers' Pods, and says of each Pod whose log must not be shown why that is.
func (s *secrets) learn(ctx context.Context, containers []container) map[*corev1.Pod]error {
	unmaskable, read, before := map[*corev1.Pod]error{}, map[types.NamespacedName]error{}, len(s.values)
	for _, c := range containers {
		required := reload.SecretsOf(c.pod.Spec)
		for _, name := range slices.Sorted(maps.Keys(required)) {
			key := types.NamespacedName{Namespace: c.pod.Namespace, Name: name}
			if _, done := read[key]; !done {
				read[key] = s.read(ctx, key)
			}
			if err := read[key]; err != nil && (required[name] || !apierrors.IsNotFound(err)) {
				unmaskable[c.pod] = fmt.Errorf("its log is not shown, because the values of Secret %s cannot be masked: %w", name, err)
			}
		}
	}
	if len(s.values) > before {
		s.masker.Store(new(s.known.WithSecrets(s.forms()...).Masker()))
	}
	return unmaskable
}

func (s *secrets) read(ctx context.Context, key types.NamespacedName) error {
	secret, err := s.cluster.Secret(ctx, key.Namespace, key.Name)
	if err != nil {
		return err
	}
	for _, data := range secret.Data {
		if s.values[string(data)] {
			continue
		}
		// Each line is masked by itself too, which takes memory however short it is.
		cost := len(data) + overhead*bytes.Count(data, []byte("\n"))
		if cost > s.room {
			return errTooLarge
		}
		s.room -= cost
		s.values[string(data)] = true
	}
	return nil
}

var errTooLarge = errors.New("the Secrets of the Pods are too large")

// forms gives each value whole, and line by line as a log would show it.
func (s *secrets) forms() (forms []string) {
	for value := range s.values {
		forms = append(forms, value)
		for part := range strings.Lines(value) {
			forms = append(forms, plain(strings.TrimSpace(part)))
		}
	}
	return forms
}
