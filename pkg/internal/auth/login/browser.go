package login

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/stackbridge/stackbridge/pkg/internal/auth"
)

// Flow is a sign-in by code and PKCE that has begun.
type Flow struct{ Redirect, State, Verifier string }

func (f Flow) redirectURI() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", f.Redirect)
}

// Begin starts a flow that ends at redirect, and returns the address to send a browser to.
func (i *Issuer) Begin(redirect string) (flow Flow, address string, err error) {
	// A desktop would open a file or start a program just as well.
	if err := auth.CheckPrivate(i.config.Endpoint.AuthURL); err != nil {
		return flow, "", fmt.Errorf("the issuer's authorization_endpoint: %w", err)
	}
	flow = Flow{Redirect: redirect, State: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return flow, i.config.AuthCodeURL(flow.State, i.options(flow.redirectURI(), oauth2.S256ChallengeOption(flow.Verifier))...), nil
}

// Complete ends a flow with the query that the browser has brought back.
func (i *Issuer) Complete(ctx context.Context, flow Flow, answer url.Values) (Login, error) {
	switch {
	case flow.State == "" || answer.Get("state") != flow.State:
		return Login{}, RefusedError("this is not the answer to a sign-in that was begun here, or it came too late; try again")
	case answer.Has("error"):
		return Login{}, refusal(answer.Get("error"), answer.Get("error_description"))
	}
	return i.finish(i.config.Exchange(i.context(ctx), answer.Get("code"), flow.redirectURI(), oauth2.VerifierOption(flow.Verifier)))
}

// ByBrowser signs a person in with PKCE, as in RFC 8252. The issuer sends their browser back to a port
// of this machine, which is any free one if port is 0.
func (i *Issuer) ByBrowser(ctx context.Context, port uint16, open func(address string)) (Login, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return Login{}, err
	}
	defer func() { _ = listener.Close() }()
	flow, address, err := i.Begin("http://" + listener.Addr().String() + "/callback")
	if err != nil {
		return Login{}, err
	}
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: callback(flow.State, answers), ReadHeaderTimeout: requestTimeout}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	open(address)
	select {
	case <-ctx.Done():
		return Login{}, classify(ctx.Err())
	case answer := <-answers:
		return i.Complete(ctx, flow, answer)
	}
}

// callback passes on the first answer that has the state. Any page in the browser can send others.
func callback(state string, answers chan<- url.Values) http.HandlerFunc {
	const page = "You can close this page, and go back to the terminal.\n"
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the answer to the login that is under way.", http.StatusBadRequest)
			return
		}
		// The page must be out in full before the answer closes the server.
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	}
}
