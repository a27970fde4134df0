package environment

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

const lenderAndBorrower = `
{apiVersion: stackbridge.dev/v1alpha1, kind: Cluster, metadata: {name: local}, spec: {tenants: [default], privilegedTenants: [default]}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: shop}, spec: {
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {db: {helm: {source: charts, chart: db, version: 1.0.0}}}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: prod}, spec: {stack: shop, lend: %t}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: pr, labels: {%s}}, spec: {stack: shop, onFailure: rollback, %s}}
`

func TestAnAutomaticRollbackBringsBackNoRightThatWasGivenUp(t *testing.T) {
	const loan, clone = "borrow: {from: prod}", v1alpha1.LabelClonedFrom + ": prod"
	for name, test := range map[string]struct {
		ready, failed, labels string
		lends, returns        bool
	}{
		"a loan that ended":       {ready: loan},
		"a loan that goes on":     {ready: loan, failed: loan + ", timeout: 5m", returns: true},
		"a lender that lends":     {ready: loan, lends: true, returns: true},
		"a clone's access":        {ready: "access: cluster", labels: clone},
		"an environment's access": {ready: "access: cluster", returns: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, p := t.Context(), &reconcile{Reconciler: &Reconciler{Store: storetest.Open(t)}}
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			caller := access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants)
			admin := service.New(p.Store, service.Options{Timeout: time.Hour}).As(caller)
			apply := func(lends bool, labels, spec string) {
				file := model.File{Data: fmt.Appendf(nil, lenderAndBorrower, lends, labels, spec)}
				_, err := admin.Apply(ctx, service.ApplyRequest{Files: []model.File{file}})
				must(err)
			}
			apply(true, "", test.ready)
			apply(test.lends, test.labels, test.failed)
			must(p.Store.Edit(ctx, func(tx *store.Tx) (err error) {
				p.Env, err = tx.Environment(ctx, "default", "pr")
				must(err)
				p.Revision, err = tx.Revision(ctx, p.Env, 2)
				must(err)
				return tx.SetState(ctx, p.Env, 1, engine.State{Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()})
			}))

			r, err := p.rollbackFor(ctx, engine.Decision{AtFault: true})
			must(err)
			if (r != nil) != test.returns {
				t.Errorf("it rolls back: %t, want %t", r != nil, test.returns)
			}
		})
	}
}
