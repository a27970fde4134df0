package web

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
)

const flowLifetime = 10 * time.Minute

func (s *site) signInRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET "+Root+"sign-in", func(w http.ResponseWriter, r *http.Request) {
		s.write(w, r, nil, s.signInPage(r.FormValue("next"), http.StatusOK, ""))
	})
	mux.HandleFunc("POST "+Root+"sign-in", s.byToken)
	mux.HandleFunc("GET "+Root+"sign-in/issuer", s.toIssuer)
	mux.HandleFunc("GET "+Root+"callback", s.fromIssuer)
	mux.HandleFunc("POST "+Root+"sign-out", s.signOut)
}

// signOut needs no token that is still accepted, and so no issuer.
func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	c, p := cookie(readCookie(r, sessionCookie)), page{redirect: Root + "sign-in"}
	if c != "" && !c.validCSRF(r) {
		p = errorPage(http.StatusForbidden, "this page is from an earlier sign-in; go to the fleet, and sign out there")
	} else if err := s.endSession(r); err != nil {
		p = errorPage(s.Explain(r.Context(), err))
	} else {
		setCookie(w, r, sessionCookie, "", -time.Second)
	}
	s.write(w, r, nil, p)
}

type signIn struct {
	Next, Problem string
	HasIssuer     bool
}

func (s *site) signInPage(next string, status int, problem string) page {
	return page{Title: "Sign in", Status: status, template: "signin", Data: signIn{safeRedirect(next), problem, s.hasIssuer()}}
}

// safeRedirect returns next if that is one of our pages, so that no link can lead through the sign-in to another site.
func safeRedirect(next string) string {
	u, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, Root) || strings.Contains(u.Path, `\`) || !strings.HasPrefix(path.Clean(u.Path)+"/", Root) {
		return Root
	}
	return u.RequestURI()
}

func (s *site) byToken(w http.ResponseWriter, r *http.Request) {
	s.finishSignIn(w, r, r.PostFormValue("next"), tokens{Bearer: strings.TrimSpace(r.PostFormValue("token"))})
}

func (s *site) finishSignIn(w http.ResponseWriter, r *http.Request, next string, t tokens) {
	p := page{redirect: safeRedirect(next)}
	if t.Bearer == "" {
		p = s.signInPage(next, http.StatusUnauthorized, "paste a token")
	} else if err := s.beginSession(w, r, t); err != nil {
		status, detail := s.Explain(r.Context(), err)
		p = s.signInPage(next, status, detail)
	}
	s.write(w, r, nil, p)
}

func callbackURL(r *http.Request) string {
	u := origin(r)
	u.Path = Root + "callback"
	return u.String()
}

func (s *site) toIssuer(w http.ResponseWriter, r *http.Request) {
	next := safeRedirect(r.FormValue("next"))
	issuer, err := s.discover(r.Context())
	var flow login.Flow
	var address string
	if err == nil {
		flow, address, err = issuer.Begin(callbackURL(r))
	}
	if err != nil {
		s.issuerFailed(w, r, next, err)
		return
	}
	setCookie(w, r, flowCookie, url.Values{"state": {flow.State}, "verifier": {flow.Verifier}, "next": {next}}.Encode(), flowLifetime)
	s.write(w, r, nil, page{redirect: address})
}

func (s *site) fromIssuer(w http.ResponseWriter, r *http.Request) {
	begun, _ := url.ParseQuery(readCookie(r, flowCookie)) // Without a state, the flow is refused.
	setCookie(w, r, flowCookie, "", -time.Second)
	issuer, err := s.discover(r.Context())
	var signedIn login.Login
	if err == nil {
		flow := login.Flow{Redirect: callbackURL(r), State: begun.Get("state"), Verifier: begun.Get("verifier")}
		signedIn, err = issuer.Complete(r.Context(), flow, r.URL.Query())
	}
	if err != nil {
		s.issuerFailed(w, r, begun.Get("next"), err)
		return
	}
	s.finishSignIn(w, r, begun.Get("next"), tokensOf(signedIn))
}

// issuerFailed shows a refusal. Any other error may name addresses, and whoever asks has not signed in.
func (s *site) issuerFailed(w http.ResponseWriter, r *http.Request, next string, err error) {
	p := s.signInPage(next, http.StatusServiceUnavailable, "the issuer cannot be reached; try again, or see the server's log")
	if refusal, ok := errors.AsType[login.RefusedError](err); ok {
		p = s.signInPage(next, http.StatusUnauthorized, refusal.Error())
	} else {
		s.Log.Warn("cannot sign in with the issuer", "error", err)
	}
	s.write(w, r, nil, p)
}
