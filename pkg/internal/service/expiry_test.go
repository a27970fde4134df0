package service_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/expiry"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// leave lets time pass, until an environment has so much left.
func (f fixture) leave(name string, left time.Duration) {
	f.Helper()
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.SetExpiry(f.Context(), e, left, time.Hour)
	}))
}

func (f fixture) hasHoursLeft(want int) {
	f.Helper()
	if s := f.status(0); s.ExpiresAt.Sub(s.ObservedAt).Round(time.Hour) != time.Duration(want)*time.Hour {
		f.Fatalf("dev expires at %v, want in %d hours", s.ExpiresAt, want)
	}
}

func (f fixture) expiry() expiry.Controller {
	return expiry.Controller{Store: f.store, Service: f.svc, Log: slog.New(slog.DiscardHandler)}
}

// expires takes the steps that are due, and reports whether dev is being deleted.
func (f fixture) expires() bool {
	f.Helper()
	_, err := f.expiry().Reconcile(f.Context())
	f.must(err)
	return f.status(0).Phase == v1alpha1.PhaseDeleting
}

func (f fixture) extend(duration v1alpha1.Duration) (v1alpha1.ExtendResult, error) {
	return f.Extend(f.Context(), "default", "dev", v1alpha1.ExtendRequest{Duration: duration})
}

func TestOnlyAnApplyOfTheEnvironmentRenewsIt(t *testing.T) {
	f := setUp(t)
	dev := env("dev", "ttl: 3d")
	f.apply(shop(v1)+dev, "dev:1+")
	f.hasHoursLeft(72)

	f.leave("dev", 5*time.Hour)
	f.apply(shop(v1+", releaseName: api"), "dev:2+")
	_, err := f.Apply(t.Context(), service.ApplyRequest{Files: []model.File{{Data: []byte(dev)}}, DryRun: true})
	f.must(err)
	f.hasHoursLeft(5)
	f.apply(dev, "dev:2")
	f.hasHoursLeft(72)

	// No change of the ttl makes a revision.
	f.apply(env("dev", "ttl: 1d2h"), "dev:2")
	f.hasHoursLeft(26)
	f.leave("dev", -time.Hour)
	f.apply(env("dev", ""), "dev:2")
	if f.expires() || !f.status(0).ExpiresAt.IsZero() {
		t.Error("it expires without a ttl")
	}
}

func TestABadTTLIsRefused(t *testing.T) {
	f := setUp(t)
	f.refuse(shop(v1)+env("dev", "ttl: 1h, protected: true, stackVersion: 1"), "spec.ttl: a protected environment cannot expire")
	for _, ttl := range []string{"0", "-1h", "0d", "366d", "1d5", "1.5d", "1d-1h", "soon", "999ms", "99999999999999d"} {
		f.refuse(shop(v1)+env("dev", "ttl: "+ttl), "spec.ttl", "between 1s and 365d")
	}
}

func TestExtendNeverShortens(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	_, err := f.extend("1h")
	f.fails(err, service.ErrConflict, "does not expire")
	f.apply(env("dev", "ttl: 10h"), "dev:1")
	_, err = f.extend("366d")
	f.fails(err, service.ErrInvalid, "365d")

	f.leave("dev", time.Hour)
	for _, c := range []struct {
		duration v1alpha1.Duration
		extended bool
		hours    int
	}{{"", true, 10}, {"2d", true, 48}, {"3h", false, 48}} {
		result, err := f.extend(c.duration)
		f.must(err)
		if result.Extended != c.extended || !result.ExpiresAt.Equal(f.status(0).ExpiresAt) {
			t.Errorf("%q gives %+v", c.duration, result)
		}
		f.hasHoursLeft(c.hours)
	}
	f.apply(env("dev", "ttl: 10h"), "dev:1")
	f.hasHoursLeft(48)
}

func TestEachExpiryIsAnnouncedOnceAmongReplicas(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "ttl: 10h"), "dev:1+")
	for _, left := range []time.Duration{2 * time.Hour, 30 * time.Minute, 40 * time.Minute, -time.Second} {
		f.leave("dev", left)
		var replicas sync.WaitGroup
		for range 4 {
			replicas.Go(func() {
				replica := expiry.Controller{Store: f.store, Service: service.New(f.store, service.Options{Targets: []string{"hook"}})}
				if _, err := replica.Reconcile(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		replicas.Wait()
		if got := f.expires(); got != (left < 0) {
			t.Fatalf("with %v left, deleting is %v", left, got)
		}
	}
	var told []string
	for {
		attempt, err := f.store.NextAttempt(t.Context(), "hook", time.Hour)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		f.must(errors.Join(err, attempt.Delivered(t.Context())))
		told = append(told, string(attempt.Notification.Type))
		f.contains(attempt.Notification.Summary, "default/dev: expire", attempt.Notification.ExpiresAt.Format(time.RFC3339))
	}
	f.must(f.store.View(t.Context(), func(tx *store.Tx) error {
		events, err := tx.Events(t.Context(), store.EventFilter{Tenant: "default", Actor: "controller", Limit: 10})
		for _, e := range slices.Backward(events) {
			told = append(told, e.Action)
		}
		return err
	}))
	if got := strings.Join(told, " "); got != "environment.expiring environment.expiring environment.expired expiring expiring expire" {
		t.Errorf("told: %s", got)
	}
}

func TestARenewalThatRacesWithTheExpiryWinsOrIsRefused(t *testing.T) {
	f := setUp(t)
	dev := env("dev", "ttl: 10h")
	f.apply(shop(v1)+dev, "dev:1+")
	for round := range 12 {
		f.leave("dev", -time.Second)
		var renewal, expiry error
		var both sync.WaitGroup
		both.Go(func() { _, expiry = f.expiry().Reconcile(t.Context()) })
		// Rounds differ in which of the two has the head start.
		for range round % 3 {
			f.status(0)
		}
		if round%2 == 0 {
			_, renewal = f.extend("")
		} else {
			_, renewal = f.try(dev, false)
		}
		both.Wait()
		f.must(expiry)
		if f.expires() {
			f.fails(renewal, service.ErrConflict, "is being deleted")
			f.tearDown("dev")
			f.apply(dev, "dev:1+")
		} else {
			f.must(renewal)
		}
		f.hasHoursLeft(10)
	}
}

func TestExpiryWaitsForItsUsers(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "ttl: 1h")+env("a", "requires: [dev]")+env("b", "requires: [dev], ttl: 1h"), "dev:1+ a:1+ b:1+")
	f.leave("dev", -time.Second)
	f.leave("b", -time.Second)
	if f.expires() || !slices.Equal(f.status(0).ExpiryWaitsFor, []string{"a", "b"}) {
		t.Fatalf("the status is %+v", f.status(0))
	}
	if next, err := f.expiry().Reconcile(t.Context()); err != nil || next < time.Minute {
		t.Errorf("while it waits, the next look is in %v: %v", next, err)
	}
	f.apply(env("a", ""), "a:2+")
	if f.expires() {
		t.Fatal("it expired before b had gone")
	}

	defer wake.Start(t.Context(), f.expiry().Run)()
	status := f.status(0)
	f.tearDown("b")
	for status.Phase != v1alpha1.PhaseDeleting {
		next, err := f.Status(t.Context(), service.StatusRequest{
			Tenant: "default", Name: "dev", After: status.Cursor, Wait: 30 * time.Second,
		})
		f.must(err)
		if next.Cursor == status.Cursor {
			t.Fatal("it stays although its users have gone")
		}
		status = next
	}
}

func TestAResourceRenewsAndReturnsOnlyByAChange(t *testing.T) {
	f := setUp(t)
	lease, err := f.store.Acquire(t.Context(), "local", "test", time.Hour)
	f.must(err)
	f.Session = f.svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants), lease)
	dev := env("dev", "ttl: 10h")
	f.apply(shop(v1)+dev, "dev:1+")
	expire := func(document string) {
		t.Helper()
		f.leave("dev", -time.Second)
		if _, err := f.try(document, false); err != nil || !f.expires() {
			t.Fatalf("an unchanged resource has renewed it, or: %v", err)
		}
		f.tearDown("dev")
		for _, same := range []string{document, strings.Replace(document, "name: dev", "name: dev, labels: {a: b}", 1)} {
			_, err = f.try(same, false)
			f.fails(err, service.ErrConflict, "has expired")
		}
	}
	expire(dev)
	f.apply(env("dev", "ttl: 11h"), "dev:1+")
	f.hasHoursLeft(11)
	f.apply(dev, "dev:1")
	expire(dev)
	f.must(f.ForgetExpiry(t.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev"}))
	f.apply(dev, "dev:1+")
}
