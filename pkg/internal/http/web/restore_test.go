package web_test

import (
	"net/http"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestARestoreSignsEverybodyOutAndShowsUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	const banner = "stackbridge restore confirm"
	st, config := storetest.OpenWithConfig(t)
	f := serve(t, st)
	earlier := f.signIn(adminToken)
	earlier.get("/ui/").is(http.StatusOK).lacks(banner)

	storetest.TakeBackup(t, config).Load()
	earlier.get("/ui/").lacks("Sign out")
	later := f.signIn(adminToken)
	later.get("/ui/").is(http.StatusOK).has(banner)

	shown, err := f.Restore(t.Context())
	f.must(err)
	_, err = f.ConfirmRestore(t.Context(), v1alpha1.ConfirmRestoreRequest{Digest: shown.Digest})
	f.must(err)
	later.get("/ui/").has("Sign out").lacks(banner)
}
