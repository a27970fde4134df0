// Package web is the page for people. It is rendered on the server, from the use cases
// that the API has, and decides nothing about who may do what beyond which buttons to show.
package web

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/login"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// Root is the path that all pages are below.
const Root = "/ui/"

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxFormBytes = 1 << 20
)

// Options are what the page needs of the server.
type Options struct {
	Service *service.Service
	// Identify returns the holder of a bearer token.
	Identify func(ctx context.Context, token string) (access.Caller, error)
	// Explain gives the status of an error, and words that are fit for a user.
	Explain func(context.Context, error) (status int, detail string)
	// JWT may be nil. If it names an issuer, people can sign in there.
	JWT *auth.Verifier
	// Stopping ends the live updates.
	Stopping context.Context
	Log      *slog.Logger
}

type site struct {
	Options
	issuer   atomic.Pointer[login.Issuer]
	renewals singleflight.Group
	// streams bounds the open pages, and largePage is held by one large page at a time.
	streams, largePage *semaphore.Weighted
}

// New returns the handler of all paths below [Root].
func New(options Options) http.Handler {
	s := &site{Options: options, streams: semaphore.NewWeighted(maxStreams), largePage: semaphore.NewWeighted(1)}
	const (
		stack       = "tenants/{tenant}/stacks/{name}"
		environment = "tenants/{tenant}/environments/{name}"
		component   = environment + "/components/{component}"
	)
	mux := http.NewServeMux()
	for pattern, show := range map[string]view{
		"":                       missing,
		"{$}":                    s.oneAtATime(fleetPage),
		"stacks":                 stacksPage,
		stack:                    s.oneAtATime(stackPage),
		environment:              environmentPage,
		component:                componentPage,
		component + "/logs":      s.logsPage,
		environment + "/history": historyPage,
		environment + "/events":  eventsPage,
		environment + "/blame":   blamePage,
		environment + "/compare": comparePage,
		"rollouts":               rolloutsPage,
		"clusters":               clustersPage,
		"clusters/{name}":        clusterPage,
	} {
		mux.Handle("GET "+Root+pattern, s.serve(show))
	}
	forms := map[string]view{stack + "/new": s.createPage, "tenants/{tenant}/rollouts/{name}/{verb}": pauseOrResumePage}
	forms[component+"/restart"] = s.restartPage
	forms["tenants/{tenant}/rollouts/{name}/approve"] = s.approveRolloutPage
	for verb, a := range actions {
		forms[environment+"/"+verb] = s.actionPage(a, cmp.Or(otherRoles[verb], v1alpha1.RoleDeployer))
	}
	for pattern, form := range forms {
		mux.Handle("GET "+Root+pattern, s.serve(form))
		mux.Handle("POST "+Root+pattern, s.serve(form))
	}
	s.signInRoutes(mux)
	mux.HandleFunc("GET "+Root+"assets/{name}", serveAsset)
	return guarded(mux)
}

func guarded(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		next.ServeHTTP(w, r)
	})
}

// view makes a page.
type view func(context.Context, *visit) (page, error)

func missing(context.Context, *visit) (page, error) {
	return errorPage(http.StatusNotFound, "there is no such page"), nil
}

func (s *site) serve(show view) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Query().Has(liveParameter) {
			s.stream(w, r, show)
			return
		}
		v, p := s.build(r, show)
		if p.Status == http.StatusUnauthorized && r.Method == http.MethodPost {
			p = page{Title: "Sign in again", Status: p.Status, template: "expired"}
		} else if p.Status == http.StatusUnauthorized {
			p = page{redirect: Root + "sign-in?" + url.Values{"next": {r.URL.RequestURI()}}.Encode()}
		}
		s.write(w, r, v, p)
	})
}

// build makes the page, or the one that says why not. The visit is nil if nobody is signed in.
func (s *site) build(r *http.Request, show view) (*visit, page) {
	v, err := s.visit(r)
	var p page
	switch {
	case err != nil:
	case v.posted() && !v.cookie.validCSRF(r):
		// It may be from an earlier sign-in. What was typed comes back, and nothing can be stored.
		v.Session = v.DryRun()
		p, err = show(r.Context(), v)
		p.Status = http.StatusForbidden
	default:
		p, err = show(r.Context(), v)
	}
	if err != nil {
		p = errorPage(s.Explain(r.Context(), err))
	}
	return v, p
}

// EnvironmentPath is that of an environment's page.
func EnvironmentPath(tenant, name string) string { return tenantURL(tenant, "environments", name) }

func stackURL(tenant, name string) string { return tenantURL(tenant, "stacks", name) }

func tenantURL(tenant, kind, name string) string {
	return Root + "tenants/" + url.PathEscape(tenant) + "/" + kind + "/" + url.PathEscape(name)
}
