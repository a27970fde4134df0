package logs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
)

// preparing bounds the requests of the whole server that work on Secrets at once. That takes far more memory than its result.
var preparing = semaphore.NewWeighted(2)

var (
	errTooLarge = errors.New("the Secrets of the Pods are too large")
	errBusy     = errors.New("the server is busy with other logs; try again")
)

// secrets gathers the values that a request masks. It forgets none, because a Pod keeps the one that it started with.
type secrets struct {
	cluster Cluster
	known   sensitive.Known
	// forms are those of the values.
	values, forms map[string]bool
	// room is what further values may cost. It never grows, so a Secret that is tooLarge is not weighed again.
	room     int
	tooLarge map[types.NamespacedName]bool
	// masked counts the forms that masker has.
	masker atomic.Pointer[sensitive.Masker]
	masked int
}

func newSecrets(cluster Cluster, known sensitive.Known, room int) *secrets {
	s := &secrets{
		cluster: cluster, known: known, values: map[string]bool{}, forms: map[string]bool{},
		room: room, tooLarge: map[types.NamespacedName]bool{},
	}
	s.masker.Store(new(known.Masker()))
	return s
}

// learn reads the Secrets of the containers' Pods, and says of each Pod whose log must not be shown why that is.
func (s *secrets) learn(ctx context.Context, containers []container) map[*corev1.Pod]error {
	unmaskable, read := map[*corev1.Pod]error{}, map[types.NamespacedName]error{}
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
	if err := s.renewMasker(ctx); err != nil {
		for _, c := range containers {
			unmaskable[c.pod] = fmt.Errorf("its log is not shown, because %w", err)
		}
	}
	return unmaskable
}

func (s *secrets) renewMasker(ctx context.Context) error {
	if s.masked == len(s.forms) {
		return nil
	}
	if preparing.Acquire(ctx, 1) != nil {
		return errBusy
	}
	defer preparing.Release(1)
	s.masker.Store(new(s.known.WithSecrets(slices.Collect(maps.Keys(s.forms))...).Masker()))
	s.masked = len(s.forms)
	return nil
}

func (s *secrets) read(ctx context.Context, key types.NamespacedName) error {
	if s.tooLarge[key] {
		return errTooLarge
	}
	secret, err := s.cluster.Secret(ctx, key.Namespace, key.Name)
	if err != nil {
		return err
	}
	values := map[string]bool{}
	for _, data := range secret.Data {
		if !s.values[string(data)] {
			values[string(data)] = true
		}
	}
	if len(values) == 0 {
		return nil
	}
	if preparing.Acquire(ctx, 1) != nil {
		return errBusy
	}
	defer preparing.Release(1)
	if !s.add(values) {
		s.tooLarge[key] = true
		return errTooLarge
	}
	return nil
}

// add takes all the values or none, so that a Secret which does not fit leaves its room to those of other Pods.
func (s *secrets) add(values map[string]bool) (fit bool) {
	forms, room := map[string]bool{}, s.room
	for value := range values {
		room -= len(value)
		for form := range sensitive.Forms(value, plain) {
			if !s.forms[form] && !forms[form] {
				forms[form] = true
				room -= sensitive.Cost(form)
			}
			if room < 0 {
				return false
			}
		}
	}
	s.room = room
	maps.Copy(s.values, values)
	maps.Copy(s.forms, forms)
	return true
}
