package auth

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
)

// discovering is a Verifier whose keys age only when a test says.
type discovering struct {
	*Verifier
	t   *testing.T
	now time.Time
}

func discoverAt(t *testing.T, issuer *authtest.Issuer) *discovering {
	config := Config{SignIn: v1alpha1.SignIn{Issuer: issuer.URL, Audience: authtest.Audience}}
	d := &discovering{Verifier: must(New(t.Context(), config, quiet)), t: t, now: time.Now()}
	d.source.(*discovery).now = func() time.Time { return d.now }
	return d
}

func (d *discovering) after(pause time.Duration, token string, want error) {
	d.t.Helper()
	d.now = d.now.Add(pause)
	if _, err := d.Verify(d.t.Context(), token); !errors.Is(err, want) {
		d.t.Errorf("got %v, want %v", err, want)
	}
}

func TestAnAbsentIssuerIsAskedAgainAfterAPause(t *testing.T) {
	issuer := authtest.Start(t)
	issuer.With(func(s *authtest.State) { s.Away = true })
	d, token := discoverAt(t, issuer), issuer.Token(nil)
	d.after(fetchPause, token, ErrIssuerAway)
	d.after(0, "word", ErrInvalid)

	issuer.With(func(s *authtest.State) {
		s.Away = false
		s.Requests = 0
	})
	d.after(0, token, ErrIssuerAway)
	issuer.With(func(s *authtest.State) {
		if s.Requests != 0 {
			t.Errorf("asked %d times within the pause", s.Requests)
		}
	})
	d.after(fetchPause, token, nil)
}

func TestKnownKeysOutlastTheIssuersAbsence(t *testing.T) {
	issuer := authtest.Start(t)
	d, old := discoverAt(t, issuer), issuer.Token(nil)
	issuer.With(func(s *authtest.State) { s.Away = true })
	d.after(keyTTL, old, nil)
	issuer.Rotate()
	d.after(fetchPause, issuer.Token(nil), ErrIssuerAway)
	d.after(0, old, nil)
}

func TestOneFailedFetchDoesNotRenewAWithdrawnKey(t *testing.T) {
	issuer := authtest.Start(t)
	d, old := discoverAt(t, issuer), issuer.Token(nil)
	issuer.Rotate()
	issuer.With(func(s *authtest.State) { s.Away = true })
	d.after(keyTTL, old, nil)
	issuer.With(func(s *authtest.State) { s.Away = false })
	d.after(retryPause, old, ErrInvalid)
}

func TestOnlyAnEmptyKeySetWithdrawsEveryKey(t *testing.T) {
	for reply, want := range map[string]bool{`{"keys": []}`: true, `{"error": "busy"}`: false} {
		if _, err := signingKeys(strings.NewReader(reply)); err == nil || errors.Is(err, errNoKeys) != want {
			t.Errorf("%s gives %v", reply, err)
		}
	}
}

func TestKeysFollowTheIssuer(t *testing.T) {
	issuer := authtest.Start(t)
	d, first := discoverAt(t, issuer), issuer.Token(nil)
	d.after(0, first, nil)
	d.after(0, issuer.Token(authtest.Claims{"aud": "another"}), ErrInvalid)
	d.after(0, issuer.Token(authtest.Claims{"iss": "another"}), ErrInvalid)

	issuer.Rotate()
	d.after(keyTTL, first, ErrInvalid)
	issuer.Rotate()
	d.after(fetchPause, issuer.Token(nil), nil)
}

func TestAnIssuerCannotPointToPlainHTTP(t *testing.T) {
	issuer := httptest.NewTLSServer(http.RedirectHandler("http://issuer.invalid/keys", http.StatusFound))
	defer issuer.Close()
	roots := must(RootCAs(file(t, block("CERTIFICATE", issuer.Certificate().Raw))))
	reply, err := IssuerClient(roots).Get(issuer.URL)
	if err == nil {
		_ = reply.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "http:// is only for this machine") {
		t.Errorf("got %v", err)
	}
}
