package cluster

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

func TestASecretOutlastsAnOutageButNotItsDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, fault := "", kube.ErrUnread
		read := remembering(func(context.Context) (string, error) { return stored, fault })
		expect := func(want string, wantErr error) {
			t.Helper()
			if got, err := read(t.Context()); got != want || !errors.Is(err, wantErr) {
				t.Errorf("got %q, %v; want %q, %v", got, err, want, wantErr)
			}
		}
		expect("", kube.ErrUnread)
		stored = "first"
		fault = nil
		expect("first", nil)
		stored = ""
		fault = kube.ErrUnread
		expect("first", nil)

		time.Sleep(refreshPause) // The clock is the test's own.
		stored = "second"
		fault = nil
		expect("second", nil)
		stored = ""
		fault = kube.ErrNoSecret
		expect("", kube.ErrNoSecret)
	})
}
