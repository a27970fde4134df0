package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// recalledAnswers is how many stored answers can show that a secret is no new one.
const recalledAnswers = 5

// configWorld gives the pollers of config servers a cluster's Secrets, the store and the queue.
type configWorld struct {
	runner *runner
	live   client.Reader
}

func (w configWorld) Fetch(ctx context.Context, t delivery.Target, q model.ConfigQuery, applications []string) (artifact.Answer, error) {
	return springconfig.Fetch(ctx, q, func(ctx context.Context, name string) (map[string][]byte, error) {
		var secret corev1.Secret
		err := w.live.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: name}, &secret)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			err = fmt.Errorf("the cluster did not give Secret %s", name)
		}
		return secret.Data, err
	}, func() (answers []artifact.Answer, err error) {
		err = w.runner.store.View(ctx, func(tx *store.Tx) (err error) {
			answers, err = tx.LatestAnswers(ctx, t.Mark.Environment, recalledAnswers)
			return err
		})
		return answers, err
	}, applications)
}

func (w configWorld) Load(ctx context.Context, t delivery.Target, pin v1alpha1.Pin) (artifact.Answer, error) {
	answers, err := readAnswers(ctx, w.runner.store, t.Tenant, t.Name, []v1alpha1.Pin{pin})
	if err == nil && len(answers) == 0 {
		err = errors.New("the pinned answer is missing")
	}
	return answers[pin.Resolved], err
}

func (w configWorld) Save(ctx context.Context, t delivery.Target, answer artifact.Answer) error {
	return w.runner.store.PutAnswer(ctx, t.Mark.Environment, answer)
}

func (w configWorld) Wake(namespace string) { w.runner.queue.wake(namespace) }

func readAnswers(ctx context.Context, st *store.Store, tenant, name string, pins []v1alpha1.Pin) (answers map[string]artifact.Answer, err error) {
	err = st.View(ctx, func(tx *store.Tx) (err error) {
		answers, err = tx.Answers(ctx, tenant, name, pins)
		return err
	})
	return answers, err
}

func (p *pass) answers(ctx context.Context, pins []v1alpha1.Pin) (map[string]artifact.Answer, error) {
	if !slices.ContainsFunc(pins, v1alpha1.Pin.IsConfig) {
		return nil, nil
	}
	return readAnswers(ctx, p.store, p.env.Tenant, p.env.Name, pins)
}

// configDriver tells the pollers of the refresh that is under way.
func (p *pass) configDriver() driver {
	d := springconfig.Driver{Pollers: p.pollers, Pins: p.revision.Pins}
	if p.refreshing() {
		d.Refresh, d.Scopes = p.env.Refresh.Until, p.env.Refresh.Scopes
	}
	return d
}
