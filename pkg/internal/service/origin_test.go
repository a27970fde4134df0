package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func (f fixture) asViewer() fixture {
	f.Session = f.svc.As(access.With("viewer", v1alpha1.RoleViewer, v1alpha1.AllTenants))
	return f
}

func TestNoTableHasTheSecretOfAReason(t *testing.T) {
	t.Parallel()
	const reason = "postgres://me:s3cr3tXy9@db/x"
	st, config := storetest.OpenWithConfig(t)
	f := fixture{T: t, svc: service.New(st, service.Options{Timeout: time.Hour}), store: st}.asked("ann", reason)
	f.applies(shop(v1), env("dev", "timeout: 5m"))
	f.set("a=1")
	f.must(second(f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: onlyDev, Reason: reason})))
	for _, table := range []string{"revisions", "environments", "stack_versions", "events"} {
		rows := strings.Join(storetest.Exec(t, config, `SELECT t::text FROM `+table+` t`), "\n")
		if strings.Contains(rows, "s3cr3t") || !strings.Contains(rows, "postgres://me:"+sensitive.Mask+"@db/x") {
			t.Errorf("%s has\n%s", table, rows)
		}
	}
}

func TestAViewerReadsNoKnownSecretInAReasonOfOneWord(t *testing.T) {
	f := setUp(t)
	f.applies(shop(v1), env("dev", "components: {api: {helm: {values: {password: s3cr3tXy9}}}}"))
	f.asked("ann", "s3cr3tXy9").set("a=1")
	viewer := f.asViewer()
	blame, err := viewer.Blame(f.Context(), "default", "dev", "a")
	f.must(err)
	if shown := fmt.Sprint(viewer.lastReason("dev"), blame, viewer.status(0)); strings.Contains(shown, "s3cr3t") {
		t.Errorf("a viewer reads %s", shown)
	}
}
