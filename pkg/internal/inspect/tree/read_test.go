package tree_test

import (
	"context"
	"slices"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
)

// crowded is a namespace with a number of ReplicaSets, which it gives page by page.
type crowded struct {
	client.Client
	count int
}

func (crowded) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

func (c crowded) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	sets, ok := list.(*appsv1.ReplicaSetList)
	if !ok {
		return nil
	}
	asked := (&client.ListOptions{}).ApplyOptions(options)
	first, _ := strconv.Atoi(asked.Continue)
	end := min(c.count, first+int(asked.Limit))
	sets.Items = make([]appsv1.ReplicaSet, end-first)
	for i := range sets.Items {
		sets.Items[i].Name = strconv.Itoa(first + i)
	}
	if end < c.count {
		sets.Continue = strconv.Itoa(end)
	}
	return nil
}

func TestListsAreReadUpToTheirPages(t *testing.T) {
	for _, c := range []struct {
		pages, count, read int
		unread             []string
	}{
		{0, 1001, 1000, []string{"ReplicaSets: only the first 1000 were read"}},
		{3, 3000, 3000, nil},
		{3, 3001, 3000, []string{"ReplicaSets: only the first 3000 were read"}},
	} {
		scope := tree.Scope{Namespace: "dev", Pages: c.pages, Server: crowded{count: c.count}}
		got := scope.Read(t.Context(), []engine.ID{"Kustomization/api"})
		distinct := slices.CompactFunc(got.Objects, func(a, b client.Object) bool { return a.GetName() == b.GetName() })
		if len(distinct) != c.read || !slices.Equal(got.Unread, c.unread) || got.Incomplete != (c.unread != nil) {
			t.Errorf("%d pages of %d objects give %d, and %q", c.pages, c.count, len(distinct), got.Unread)
		}
	}
}
