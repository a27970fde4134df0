package cli

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestTheTimeLeftIsShownAndExtended(t *testing.T) {
	sh := withParameter(t)
	sh.run(0, "get environments").hides("EXPIRES")
	sh.run(0, "apply -f -",
		"{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: pr}, spec: {stack: shop, ttl: 72h}}")
	sh.run(0, "get environments").mentions("EXPIRES", " 3d")
	sh.run(0, "extend pr 4d12h").mentions("pr: expires at")
	sh.run(0, "extend pr").mentions("pr: still expires at")
	sh.run(0, "status pr").mentions("in 4d12h, at ")
	sh.run(2, "extend pr soon").complains("72h or 3d")
	sh.run(2, "extend preprod").complains("does not expire")
}

func TestAnExpiryThatWaitsNamesTheUsers(t *testing.T) {
	at := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	s := v1alpha1.EnvironmentStatus{ExpiresAt: at, ObservedAt: at.Add(time.Hour), ExpiryWaitsFor: []string{"a", "b"}}
	if got := timeLeft(s) + ": " + describeExpiry(s); got != "in-use: due since 2026-03-02T09:00:00Z; waits while in use by a, b" {
		t.Error(got)
	}
}
