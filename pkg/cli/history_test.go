package cli

import (
	"cmp"
	"log/slog"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestHistoryOfADeletedEnvironment(t *testing.T) {
	st := storetest.Open(t)
	sh := serving(t, rest.New(service.New(st, service.Options{}), rest.Options{Token: token, Log: slog.New(slog.DiscardHandler)}))
	sh.run(0, "apply -f -", both)
	sh.run(0, "retry preprod")
	sh.run(2, "history preprod --deleted").complains("no history of a deleted environment")
	err := st.Edit(t.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(t.Context(), "default", "preprod")
		if err != nil {
			return err
		}
		return tx.DeleteEnvironment(t.Context(), e)
	})
	if err != nil {
		t.Fatal(err)
	}
	sh.run(0, "history preprod").mentions("retry").complains("Environment preprod was deleted at 2")
	for _, command := range []string{"status", "wait", "blame", "get environment", "get environment --at 1h"} {
		sh.run(2, command+" preprod").
			complains(`there is no environment "preprod": it was deleted at 2`, "stackbridge history preprod", "versions STACK --at")
	}

	sh.run(0, "apply -f -", both)
	sh.run(0, "history preprod -o json").hides("retry").hides("deletedAt")
	sh.run(0, "history preprod --deleted -o json").mentions("retry", "deletedAt")
}

func TestHistorySaysWhoDeletedAnEnvironment(t *testing.T) {
	st := storetest.Open(t)
	sh := serving(t, rest.New(service.New(st, service.Options{}), rest.Options{Token: token, Log: slog.New(slog.DiscardHandler)}))
	sh.run(0, "apply -f -", both)
	other := strings.TrimSpace(sh.run(0, "token create other --role deployer").stdout)
	sh.run(0, "delete environment preprod --reason merged --token "+other)
	const asked = "Its deletion was asked for by token:default/other at 2"
	sh.run(0, "history preprod").complains(asked, ": merged.")

	// Whoever asks again is not the one.
	sh.run(0, "delete environment preprod")
	err := st.Edit(t.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(t.Context(), "default", "preprod")
		return cmp.Or(err, tx.DeleteEnvironment(t.Context(), e))
	})
	if _, pruneErr := st.PruneEvents(t.Context(), 0, 100); err != nil || pruneErr != nil {
		t.Fatal(err, pruneErr)
	}
	sh.run(0, "history preprod").mentions("admin").complains("was deleted at 2", asked, ": merged.")
}
