package driver

import (
	"context"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Get fills in obj and returns it, or nil if there is none.
func Get[T client.Object](ctx context.Context, from client.Reader, key client.ObjectKey, obj T) (none T, err error) {
	if err := from.Get(ctx, key, obj); err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// List fills in list, and returns its items.
func List(ctx context.Context, from client.Reader, list client.ObjectList, opts ...client.ListOption) (items []client.Object, err error) {
	if err := from.List(ctx, list, opts...); err != nil {
		return nil, err
	}
	err = apimeta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(client.Object))
		return nil
	})
	return items, err
}
