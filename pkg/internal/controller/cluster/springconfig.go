package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// recalledAnswers is how many stored answers can show that a secret is no new one.
const recalledAnswers = 5

// configAccess gives the pollers of config servers a cluster's Secrets, the store and the queue.
type configAccess struct {
	runner *runner
	live   client.Reader
}

func (w configAccess) Fetch(ctx context.Context, t driver.Target, q model.ConfigQuery, applications []string) (artifact.Answer, error) {
	return springconfig.Fetch(ctx, q, func(ctx context.Context, name string) (map[string][]byte, error) {
		var secret corev1.Secret
		err := w.live.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: name}, &secret)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			err = fmt.Errorf("the cluster did not give Secret %s", name)
		}
		return secret.Data, err
	}, func() ([]artifact.Answer, error) {
		return store.Read(ctx, w.runner.store, func(tx *store.Tx) ([]artifact.Answer, error) {
			return tx.LatestAnswers(ctx, t.Mark.Environment, recalledAnswers)
		})
	}, applications)
}

func (w configAccess) Load(ctx context.Context, t driver.Target, pin v1alpha1.Pin) (artifact.Answer, error) {
	answers, err := store.Read(ctx, w.runner.store, func(tx *store.Tx) (map[string]artifact.Answer, error) {
		return tx.Answers(ctx, t.Tenant, t.Name, []v1alpha1.Pin{pin})
	})
	if err == nil && len(answers) == 0 {
		err = errors.New("the pinned answer is missing")
	}
	return answers[pin.Resolved], err
}

func (w configAccess) Save(ctx context.Context, t driver.Target, answer artifact.Answer) error {
	return w.runner.store.PutAnswer(ctx, t.Mark.Environment, answer)
}

func (w configAccess) Wake(namespace string) { w.runner.queue.wake(namespace) }
