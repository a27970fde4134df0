package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// visit is one request by someone who has signed in.
type visit struct {
	*service.Session
	request *http.Request
	caller  access.Caller
	cookie  cookie
	// until is when the sign-in has to be looked at again.
	until time.Time
	// restored is set while the database is a restored backup that no admin has confirmed.
	restored bool
}

func (v *visit) tenant() string { return v.request.PathValue("tenant") }

func (v *visit) name() string { return v.request.PathValue("name") }

func (v *visit) posted() bool { return v.request.Method == http.MethodPost }

// field is a form's value. Only a POST has one in its body, and only its body counts.
func (v *visit) field(name string) string {
	if v.posted() {
		return v.request.PostFormValue(name)
	}
	return v.request.URL.Query().Get(name)
}

// deploys is false for a limited deployer. For one environment, ask May.
func (v *visit) deploys(tenant string) bool { return v.caller.Has(v1alpha1.RoleDeployer, tenant) }

// eachTenant joins the lists of the tenants that the visitor may see.
func eachTenant[T any](ctx context.Context, v *visit, list func(context.Context, string) ([]T, error)) (all []T, err error) {
	tenants, err := v.Tenants(ctx)
	for _, tenant := range tenants {
		some, err := list(ctx, tenant)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, err
}

const (
	sessionLifetime = 7 * 24 * time.Hour
	// renewEarly is the part of a token's time that is left when it is renewed.
	renewEarly = 10
	// renewAgain is how long a server has a renewal to itself.
	renewAgain = 25 * time.Second
)

// visit finds out who asks. A sign-in lasts only as long as its token is accepted, and has that token's present roles.
func (s *site) visit(r *http.Request) (*visit, error) {
	ctx, c := r.Context(), cookie(readCookie(r, sessionCookie))
	if c == "" {
		return nil, service.ErrUnauthenticated
	}
	browser, t, err := s.tokens(ctx, c)
	if err == nil && (t.due() || t.Renewing) {
		browser, t, err = s.renew(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	caller, err := s.Identify(ctx, t.Bearer)
	if err != nil && t.Renewing {
		// Signing in again would need the issuer too.
		return nil, auth.ErrIssuerAway
	} else if err != nil {
		return nil, err
	}
	// Any form says why by having a field of that name.
	session := s.Service.As(caller).Via(v1alpha1.RoutePage).Because(r.PostFormValue(reasonField))
	v := &visit{Session: session, request: r, caller: caller, cookie: c, until: browser.ExpiresAt}
	if v.restored, err = s.Service.Restored(ctx); err != nil {
		return nil, err
	}
	for _, end := range []time.Time{caller.ExpiresAt, t.RenewAt} {
		if !end.IsZero() && end.Before(v.until) {
			v.until = end
		}
	}
	return v, nil
}

func (t tokens) due() bool { return t.Refresh != "" && !time.Now().Before(t.RenewAt) }

func tokensOf(l login.Login) tokens {
	t := tokens{Bearer: l.Token, Refresh: l.RefreshToken}
	if t.Refresh != "" {
		t.RenewAt = l.ExpiresAt.Add(-time.Until(l.ExpiresAt) / renewEarly)
	}
	return t
}

func (s *site) tokens(ctx context.Context, c cookie) (service.Browser, tokens, error) {
	browser, err := s.Service.Browser(ctx, c.id())
	if err != nil {
		return browser, tokens{}, err
	}
	t, err := c.open(browser.Sealed)
	return browser, t, err
}

// renew returns the sign-in after an attempt to renew it. An issuer may accept a refresh token only once,
// so a browser's tabs share one attempt, which outlasts the request that began it.
func (s *site) renew(ctx context.Context, c cookie) (service.Browser, tokens, error) {
	_, err, _ := s.renewals.Do(string(c.id()), func() (any, error) { return nil, s.attemptRenewal(context.WithoutCancel(ctx), c) })
	if err != nil {
		return service.Browser{}, tokens{}, err
	}
	return s.tokens(ctx, c)
}

// attemptRenewal first reserves the renewal against other servers. If the issuer is away, the next attempt waits until that ends.
func (s *site) attemptRenewal(ctx context.Context, c cookie) error {
	browser, t, err := s.tokens(ctx, c)
	if err != nil || !t.due() {
		return err
	}
	t.Renewing = true
	t.RenewAt = time.Now().Add(renewAgain)
	reservation := c.seal(t)
	if reserved, err := s.Service.RenewBrowser(ctx, browser, reservation); err != nil || !reserved {
		return err
	}
	issuer, err := s.discover(ctx)
	var renewed login.Login
	if err == nil {
		renewed, err = issuer.ByRefreshToken(ctx, t.Refresh)
	}
	if _, refused := errors.AsType[login.RefusedError](err); refused {
		// The token that it has lasts as long as it does.
		renewed = login.Login{Token: t.Bearer}
	} else if err != nil {
		s.Log.Warn("cannot renew a sign-in", "error", err)
		return nil
	}
	browser.Sealed = reservation
	_, err = s.Service.RenewBrowser(ctx, browser, c.seal(tokensOf(renewed)))
	return err
}

// endSession ends the sign-in that the browser has, if any.
func (s *site) endSession(r *http.Request) error {
	if c := cookie(readCookie(r, sessionCookie)); c != "" {
		return s.Service.DeleteBrowser(r.Context(), c.id())
	}
	return nil
}

// beginSession signs a browser in, if the token is accepted.
func (s *site) beginSession(w http.ResponseWriter, r *http.Request, t tokens) error {
	if _, err := s.Identify(r.Context(), t.Bearer); err != nil {
		return err
	}
	if err := s.endSession(r); err != nil {
		return err
	}
	c := cookie(rand.Text())
	err := s.Service.AddBrowser(r.Context(), service.Browser{ID: c.id(), Sealed: c.seal(t), ExpiresAt: time.Now().Add(sessionLifetime)})
	if err == nil {
		setCookie(w, r, sessionCookie, string(c), sessionLifetime)
	}
	return err
}

func (s *site) hasIssuer() bool { return s.JWT.SignIn().Issuer != "" && s.JWT.SignIn().ClientID != "" }

// discover looks the issuer up once.
func (s *site) discover(ctx context.Context) (*login.Issuer, error) {
	if !s.hasIssuer() {
		return nil, login.RefusedError("this server has no issuer to sign in with; use a token")
	}
	if issuer := s.issuer.Load(); issuer != nil {
		return issuer, nil
	}
	issuer, err := login.Discover(ctx, s.JWT.SignIn(), s.JWT.CAFile())
	if err == nil {
		s.issuer.Store(issuer)
	}
	return issuer, err
}
