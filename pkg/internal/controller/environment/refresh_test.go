package environment

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

const twoBranches = `
{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: shop}, spec: {
  sources: {deploy: {git: {url: "https://git.example.com/deploy", ref: {branch: main}}}},
  components: {
    api: {kustomize: {source: deploy, path: ./api, ref: {branch: api}}},
    web: {kustomize: {source: deploy, path: ./web, ref: {branch: web}}}}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: prod}, spec: {stack: shop}}
`

func TestAFixTakesAlongTheInnocentPinsOfItsChange(t *testing.T) {
	t.Parallel()
	ctx, p := t.Context(), &reconcile{Reconciler: &Reconciler{Store: storetest.Open(t)}}
	pin := func(branch, digit string) v1alpha1.Pin {
		ref := v1alpha1.FloatingRef{URL: "https://git.example.com/deploy", Branch: branch}
		return v1alpha1.Pin{FloatingRef: ref, Resolved: strings.Repeat(digit, 40)}
	}
	admin := service.New(p.Store, service.Options{Timeout: time.Hour}).As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants))
	_, err := admin.Apply(ctx, service.ApplyRequest{Files: []model.File{{Data: []byte(twoBranches)}}})
	err = errors.Join(err, p.Store.Edit(ctx, func(tx *store.Tx) (err error) {
		if p.Env, err = tx.Environment(ctx, "default", "prod"); err != nil {
			return err
		}
		return tx.Pin(ctx, p.Env, 1, []v1alpha1.Pin{pin("api", "1"), pin("web", "1")}, engine.Plan{})
	}))
	if err != nil {
		t.Fatal(err)
	}
	aside.Stored.Set(&p.Env.Features, aside.AfterRollback(3, aside.Fields{
		{Revision: 2, Kind: v1alpha1.SetAsidePin, Pin: pin("api", "2"), Instead: pin("api", "1")},
		{Revision: 2, Kind: v1alpha1.SetAsidePin, Pin: pin("web", "2"), Instead: pin("web", "1"), Innocent: true},
	}))

	for head, want := range map[string]string{"2": "", "3": "api:3 web:2 "} {
		pins.HeadsStatus.Set(&p.Env.Status.Features, []pins.Head{{Pin: pin("api", head)}, {Pin: pin("web", "2")}})
		r, err := p.moved(ctx, nil, v1alpha1.CauseRefresh, "tester")
		var unkept strings.Builder
		if r != nil {
			for _, pin := range r.Pins {
				fmt.Fprintf(&unkept, "%s:%.1s ", pin.Branch, pin.Resolved)
			}
		}
		if got := unkept.String(); got != want || err != nil {
			t.Errorf("with api at %s it releases %q (%v), want %q", head, got, err, want)
		}
	}
}
