package store_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/store"

	// These declare the other sections of a status.
	_ "github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	_ "github.com/stackbridge/stackbridge/pkg/internal/feature/health"
	_ "github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	_ "github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	_ "github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
)

// earlierStatus has every key that was stored before features owned their sections.
const earlierStatus = `{
	"revision": 7,
	"report": {"health": "Degraded", "notice": "n", "components": [], "left": ["db"], "postponed": 5, "inFlight": 2, "queued": true},
	"conflict": "needs adopting", "warning": "cannot write", "cause": "nul \u0000",
	"retained": [{"component": "db", "identity": "dev/db"}],
	"settled": "Healthy",
	"recovery": {"since": "2026-01-02T12:00:01Z", "announced": "2026-01-02T12:00:02Z", "relapsed": true},
	"takeover": [{
		"component": "web", "node": "HelmRelease/web", "identity": "dev/web",
		"from": {"kind": "HelmRelease", "namespace": "old", "name": "web"},
		"inPlace": true, "parents": [{"kind": "Kustomization", "name": "apps"}], "history": {"namespace": "old", "release": "web"},
		"stage": "suspended", "digest": "d", "ownerless": true, "stays": true, "trouble": "t"
	}],
	"addresses": [{"host": "shop.example.com", "url": "https://shop.example.com", "kind": "Ingress", "component": "web"}],
	"ledger": {"retaining": ["db"], "readSecrets": true},
	"keeps": {"HelmRelease/web": {
		"objects": [{"kind": "Service", "name": "a"}], "dropped": [{"kind": "Service", "name": "b"}], "write": "w"
	}},
	"unprotected": "forbidden",
	"heads": [{"url": "https://git.example.com/shop", "resolved": "abc", "problem": "p"}],
	"asked": "2026-01-02T12:00:03Z", "refreshed": "2026-01-02T12:00:04Z",
	"reload": {
		"contents": {"login": "c"}, "changedAt": "2026-01-02T12:00:05Z", "restarting": {"HelmRelease/web": "2026-01-02T12:00:06Z"},
		"changes": {"login": {"at": "2026-01-02T12:00:07Z"}}, "waiting": "w", "problem": "p",
		"restarts": {"u": {"workload": "Deployment/web", "secrets": ["login"], "covers": "2026-01-02T12:00:08Z", "made": true}}
	},
	"secretsSynced": "2026-01-02T12:00:09Z"
}`

func reread(t *testing.T, tx *store.Tx, env store.Environment) store.Environment {
	t.Helper()
	env, err := tx.Environment(t.Context(), env.Tenant, env.Name)
	must(t, err)
	return env
}

func TestAnEarlierStatusIsWrittenBackWhole(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		must(t, tx.SetColumn(t.Context(), env, "standing", earlierStatus))
		must(t, tx.SetStatus(t.Context(), env, reread(t, tx, env).Status))
		stored, err := tx.Column(t.Context(), env, "standing")
		must(t, err)

		var got, want any
		must(t, json.Unmarshal([]byte(stored), &got))
		must(t, json.Unmarshal([]byte(earlierStatus), &want))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
}

func TestTheColumnsOfFeaturesMayHoldAnyJSON(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		for escape, want := range map[string]string{`\u0000`: "\x00", `\ud800`: "\uFFFD", `\\u0000`: `\u0000`, `\ud83d\ude00`: "😀"} {
			must(t, tx.SetColumn(t.Context(), env, "set_aside", `{"fields": [{"path": ["`+escape+`"]}], "`+escape+`": 1e999999}`))
			must(t, tx.SetColumn(t.Context(), env, "agreed", `[{"trouble": "`+escape+`"}]`))
			features := reread(t, tx, env).Features
			if aside.Stored.Get(features).Fields[0].Path[0] != want || handover.Consented.Get(features)[0].Trouble != want {
				t.Errorf("%s gives %+v", escape, features)
			}
		}
		must(t, tx.SetAdopting(t.Context(), env, "", nil))
		if consented := handover.Consented.Get(reread(t, tx, env).Features); consented != nil {
			t.Errorf("NULL gives %+v", consented)
		}
	})
}

func TestTimesAreReadInUTCAndNULLAsZero(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		until := time.Date(2026, 1, 2, 12, 0, 0, 0, time.FixedZone("east", 3600))
		must(t, tx.SetRefresh(t.Context(), env, store.Refresh{By: "alice", Until: until}))
		env = reread(t, tx, env)
		if env.Refresh.By != "alice" || env.Refresh.Until != until.UTC() || env.DeletedAt != (time.Time{}) {
			t.Errorf("got %+v, deleted at %v", env.Refresh, env.DeletedAt)
		}
	})
}
