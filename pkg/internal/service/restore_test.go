package service_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// setBackup is a stage of which a backup can be taken.
func setBackup(t *testing.T) (f stage, take func() storetest.Backup) {
	t.Parallel()
	st, config := storetest.OpenWithConfig(t)
	svc := service.New(st, service.Options{Timeout: time.Hour})
	f = stage{fixture{t, svc.As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants)), svc, st}}
	lease, err := st.Acquire(f.Context(), "local", "test", time.Hour)
	f.must(err)
	f.must(lease.Report(f.Context(), store.Connectivity{Reachable: true}))
	return f, func() storetest.Backup { return storetest.TakeBackup(t, config) }
}

func (f stage) confirmRestore(request v1alpha1.ConfirmRestoreRequest) error {
	shown, err := f.Restore(f.Context())
	f.must(err)
	request.Digest = shown.Digest
	_, err = f.ConfirmRestore(f.Context(), request)
	return err
}

func TestRestoredTokensWorkOnlyIfTheyAreKept(t *testing.T) {
	f, take := setBackup(t)
	secrets := map[string]string{}
	mint := func(by *service.Session, name string) error {
		token, err := by.CreateToken(t.Context(), "default", v1alpha1.TokenRequest{Name: name, Role: v1alpha1.RoleAdmin})
		secrets[name] = token.Secret
		return err
	}
	identify := func(name string) error {
		_, err := f.svc.Identify(t.Context(), secrets[name])
		return err
	}
	f.must(mint(f.Session, "leaked"))
	f.must(mint(f.Session, "good"))
	leaked, err := f.svc.Identify(t.Context(), secrets["leaked"])
	f.must(err)
	f.must(mint(f.svc.As(leaked), "child"))
	backup := take()
	_, err = f.RevokeToken(t.Context(), "default", "leaked")
	f.must(err)

	backup.Rewind()
	f.fails(identify("leaked"), service.ErrUnauthenticated, "stackbridge restore confirm")
	f.fails(mint(f.Session, "new"), service.ErrConflict, "restored backup")
	report, err := f.Check(t.Context(), "")
	f.must(err)
	f.contains(fmt.Sprint(report), "restore Failed the database is a restored backup")

	keep := func(names ...string) error {
		return f.confirmRestore(v1alpha1.ConfirmRestoreRequest{KeepTokens: names})
	}
	f.fails(keep("good"), service.ErrInvalid, "TENANT/NAME")
	f.fails(keep("default/child"), service.ErrInvalid, "default/leaked")
	_, err = f.ConfirmRestore(t.Context(), v1alpha1.ConfirmRestoreRequest{Digest: "of another"})
	f.fails(err, service.ErrPrecondition)
	f.fails(identify("good"), service.ErrUnauthenticated)

	f.must(keep("default/good"))
	f.must(identify("good"))
	f.fails(identify("leaked"), service.ErrUnauthenticated, "revoked")
	f.fails(identify("child"), service.ErrUnauthenticated, "revoked")
	f.fails(keep(), service.ErrConflict, "no restore to confirm")
}

func TestARestoreBringsBackNoSignIn(t *testing.T) {
	f, take := setBackup(t)
	signIn := func(id string) {
		f.must(f.svc.AddBrowser(t.Context(), service.Browser{ID: []byte(id), Sealed: []byte{}, ExpiresAt: time.Now().Add(time.Hour)}))
	}
	visit := func(id string) error {
		_, err := f.svc.Browser(t.Context(), []byte(id))
		return err
	}
	signIn("old")
	backup := take()
	f.must(f.svc.DeleteBrowser(t.Context(), []byte("old")))

	backup.Rewind()
	f.fails(visit("old"), service.ErrUnauthenticated)
	signIn("new")
	f.must(visit("new"))
	f.must(f.confirmRestore(v1alpha1.ConfirmRestoreRequest{KeepTokens: []string{"*"}}))
	f.fails(visit("old"), service.ErrUnauthenticated)
	f.must(visit("new"))
}

func TestARestoredRolloutGoesOnOnlyWhenItIsResumed(t *testing.T) {
	f, take := setBackup(t)
	f.put(release("1.0.0"), silo("s1", "stackVersion: 1"))
	f.pin("s1", "1")
	f.ready("s1")
	f.put(release("2.0.0"))
	f.ok(f.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	backup := take()
	f.ok(f.AbortRollout(t.Context(), "default", "1"))
	resume := func() error {
		return failure(f.ResumeRollout(t.Context(), "default", "1", v1alpha1.ResumeRolloutRequest{MaxFailures: new(1)}))
	}

	backup.Rewind()
	f.advance("Running: Pending")
	f.fails(resume(), service.ErrConflict, "restored backup")
	f.fails(failure(f.start(v1alpha1.RolloutRequest{StackVersion: 2})), service.ErrConflict, "restored backup")
	f.must(f.confirmRestore(v1alpha1.ConfirmRestoreRequest{}))
	f.advance("Paused: Pending")
	f.must(resume())
	f.advance("Running: Releasing")
}

func TestARestoredApprovalLetsNothingGo(t *testing.T) {
	f, take := setBackup(t)
	f.put(shop("version: 1.0.0"), env("dev", ""))
	f.ready("dev")
	f.put(env("dev", "parameters: {a: 1}, approval: {count: 2}"))
	approve := func(name string) error {
		approver := f.svc.As(access.With(name, v1alpha1.RoleApprover, "default"))
		return second(approver.Approve(t.Context(), "default", "dev", v1alpha1.ReviewRequest{}))
	}
	f.must(approve("ann"))
	backup := take()
	f.must(second(f.Reject(t.Context(), "default", "dev", v1alpha1.ReviewRequest{})))

	backup.Rewind()
	f.fails(approve("bob"), service.ErrConflict, "restored backup")
	f.must(f.confirmRestore(v1alpha1.ConfirmRestoreRequest{}))
	f.same(f.status(0).Message, "withdrawn after a restore")
	f.must(second(f.Retry(t.Context(), "default", "dev", service.RetryRequest{})))
	f.same(f.status(0).Message, "waits for 2 approvals")
}

func TestARestoredExpiryDeletesOnlyIfItIsKept(t *testing.T) {
	for _, kept := range [][]string{nil, {"default/dev"}, {"*"}} {
		t.Run(fmt.Sprint(kept), func(t *testing.T) {
			f, take := setBackup(t)
			f.put(shop(v1), env("dev", "ttl: 3d"))
			f.leave("dev", -time.Hour)
			backup := take()
			_, err := f.extend("30d")
			f.must(err)

			backup.Rewind()
			if f.expires() {
				t.Fatal("it expires before the confirmation")
			}
			f.must(f.confirmRestore(v1alpha1.ConfirmRestoreRequest{KeepExpiries: kept}))
			if expires := f.expires(); expires != (kept != nil) {
				t.Fatalf("after the confirmation, expires is %v", expires)
			}
			if kept == nil {
				f.put(env("dev", "ttl: 3d"))
				f.hasHoursLeft(72)
			}
		})
	}
}
