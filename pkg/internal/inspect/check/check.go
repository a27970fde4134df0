// Package check says whether the server has all that it needs of its clusters, and what to do if not.
//
// It only reads. All facts are gathered first, and pure functions judge them.
package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// timeLimit is for all clusters together, and ends before a proxy would give up on the reply.
const timeLimit = 25 * time.Second

// Checker checks with the credentials that Home leads to.
type Checker struct {
	Home  *kube.Home
	Store *store.Store
}

// Check looks at the server's own namespace and at the clusters side by side, and keeps their order.
func (c Checker) Check(ctx context.Context, clusters []store.Cluster) []v1alpha1.Finding {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	found := make([][]finding, 1+len(clusters))
	var tasks sync.WaitGroup
	tasks.Go(func() { found[0] = []finding{judgeHome(c.Home.Namespace, c.gatherHome(ctx))} })
	for i, stored := range clusters {
		tasks.Go(func() { found[1+i] = c.cluster(ctx, stored) })
	}
	tasks.Wait()
	return slices.Concat(found...)
}

func (c Checker) cluster(ctx context.Context, stored store.Cluster) []finding {
	cluster, err := resolve.Cluster(stored.Document)
	if err != nil {
		return about(stored.Name, named("document", fail("%v", err).fix("apply the Cluster again")))
	}
	return judge(c.gather(ctx, stored, cluster.Spec))
}
