package cli

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestGetPrintsAPastEnvironment(t *testing.T) {
	st := storetest.Open(t)
	sh := serving(t, rest.New(service.New(st, service.Options{}), rest.Options{Token: token, Log: slog.New(slog.DiscardHandler)}))
	sh.run(0, "apply -f -", `{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: prod}, spec: {stack: shop}}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  parameters: {tag: {type: string, default: v1}}
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}}
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0, values: {tag: "${{ params.tag }}"}}}}`)
	for i, ago := range []time.Duration{72 * time.Hour, time.Hour} {
		sh.run(0, "set prod tag="+ago.String())
		err := st.Edit(t.Context(), func(tx *store.Tx) error {
			e, err := tx.Environment(t.Context(), "default", "prod")
			if err != nil {
				return err
			}
			return tx.Activate(t.Context(), e, i+2, engine.Plan{}, time.Now().Add(-ago))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	sh.run(0, "get environment prod --at 2d").mentions("tag: 72h").hides("resourceVersion").hides("overridden").
		complains("This is revision 2 of prod, which has version 1 of its stack.")
	sh.run(0, "get environment prod --revision 3 -o json").mentions(`"tag": "1h0m0s"`).complains("revision 3")
	sh.run(2, "get environment prod --at 4d").complains("was created after", "first active revision is 2")
	sh.run(2, "get environment prod --at 9999-01-01").complains("in the future")
	sh.run(2, "get environment prod --at soon").complains("write a time")
	sh.run(2, "get environment prod --revision 0").complains("a number from 1")
	sh.run(2, "get environment prod --revision 1 --at 1d").complains("either")
	sh.run(2, "get stack shop --revision 1").complains("get environment NAME")
	sh.run(2, "get environments --at 1d").complains("get environment NAME")
}
