package secrets

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// Vault keeps the stored secrets of one environment. No method returns a value, or quotes one in an error.
type Vault interface {
	// Check refuses a value that this vault cannot hold.
	Check(value []byte) error
	Put(ctx context.Context, name string, value []byte) error
	// List is sorted by name.
	List(ctx context.Context) ([]v1alpha1.StoredSecret, error)
	Delete(ctx context.Context, name string) (found bool, err error)
}

// InNamespace is a Vault that is one Secret in the environment's namespace.
type InNamespace struct {
	Live      client.Client
	Namespace string
}

// Check implements [Vault].
func (InNamespace) Check([]byte) error { return nil }

func (v InNamespace) read(ctx context.Context) (*corev1.Secret, error) {
	secret, err := read(ctx, v.Live, client.ObjectKey{Namespace: v.Namespace, Name: model.StoredSecrets})
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: model.StoredSecrets}}
	}
	if secret.Data == nil {
		secret.Data = values{}
	}
	return secret, err
}

// edit saves what change makes of the values, if it says so, and starts over if another writer was faster.
func (v InNamespace) edit(ctx context.Context, change func(values) bool) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	backoff.Jitter = 5
	return retry.OnError(backoff, raced, func() error {
		secret, err := v.read(ctx)
		if err != nil || !change(secret.Data) {
			return err
		}
		return save(ctx, v.Live, secret)
	})
}

// Put implements [Vault].
func (v InNamespace) Put(ctx context.Context, name string, value []byte) error {
	return v.edit(ctx, func(data values) bool { data[name] = value; return true })
}

// Delete implements [Vault].
func (v InNamespace) Delete(ctx context.Context, name string) (found bool, err error) {
	err = v.edit(ctx, func(data values) bool {
		_, found = data[name]
		delete(data, name)
		return found
	})
	return found, err
}

// List implements [Vault].
func (v InNamespace) List(ctx context.Context) (stored []v1alpha1.StoredSecret, err error) {
	secret, err := v.read(ctx)
	for _, name := range slices.Sorted(maps.Keys(secret.Data)) {
		stored = append(stored, v1alpha1.StoredSecret{Name: name, Location: "Secret " + v.Namespace + "/" + model.StoredSecrets})
	}
	return stored, err
}
