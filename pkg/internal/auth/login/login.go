// Package login gets the command line a token from an issuer, saves it, and renews it.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// RefusedError says why there is no token, where asking again in the same way is of no use.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

// Login is what is saved for one server.
type Login struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// CAFile holds further authorities, for the server and the issuer.
	CAFile string `json:"caFile,omitempty"`

	// The rest is for renewal. A client's secret is never saved.
	SignIn            v1alpha1.SignIn `json:"signIn,omitzero"`
	RefreshToken      string          `json:"refreshToken,omitempty"`
	ClientCredentials bool            `json:"clientCredentials,omitempty"`
}

// finish makes a Login of the issuer's reply.
func (i *Issuer) finish(reply *oauth2.Token, err error) (Login, error) {
	if err != nil {
		return Login{}, classify(err)
	}
	login := Login{CAFile: i.caFile, SignIn: i.signIn, RefreshToken: reply.RefreshToken}
	// Some issuers' access tokens are opaque, or for another service. There the ID token does the job.
	idToken, _ := reply.Extra("id_token").(string)
	for _, token := range []string{reply.AccessToken, idToken} {
		if claims, ok := unverifiedClaims(token); ok && (i.signIn.Audience == "" || slices.Contains(claims.Audience, i.signIn.Audience)) {
			// The reply's expiry is on our own clock, which may be behind the issuer's.
			login.Token = token
			login.ExpiresAt = claims.Expiry.Time()
			if !reply.Expiry.IsZero() && reply.Expiry.Before(login.ExpiresAt) {
				login.ExpiresAt = reply.Expiry
			}
			return login, nil
		}
	}
	return Login{}, RefusedError(fmt.Sprintf(
		"the issuer gave no JWT for the audience %q; have it add that audience to the tokens of client %s",
		i.signIn.Audience, i.signIn.ClientID))
}

// unverifiedClaims reads a JWT's claims. Checking them is the server's job.
func unverifiedClaims(token string) (claims jwt.Claims, ok bool) {
	parsed, err := jwt.ParseSigned(token, auth.Algorithms())
	return claims, err == nil && parsed.UnsafeClaimsWithoutVerification(&claims) == nil
}

// classify leaves out the reply's body, which may repeat the request with its secrets.
func classify(err error) error {
	if _, ofRequest := errors.AsType[*url.Error](err); !ofRequest && errors.Is(err, context.DeadlineExceeded) {
		return errors.New("nobody has signed in in time; try again")
	}
	reply, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	if status := reply.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return fmt.Errorf("the issuer answered %s", reply.Response.Status)
	}
	return refusal(cmp.Or(reply.ErrorCode, reply.Response.Status), reply.ErrorDescription)
}

func refusal(code, description string) error {
	return RefusedError(phrase.Clause("the issuer refuses", code, description))
}

// renew gets the login a new token.
func (l Login) renew(ctx context.Context, clientSecret, caFile string) (Login, error) {
	switch {
	case l.ClientCredentials && clientSecret == "":
		return Login{}, RefusedError("STACKBRIDGE_CLIENT_SECRET is not set")
	case !l.ClientCredentials && l.RefreshToken == "":
		return Login{}, RefusedError("the issuer gave no refresh token")
	}
	issuer, err := Discover(ctx, l.SignIn, caFile)
	if err != nil {
		return Login{}, err
	}
	if l.ClientCredentials {
		return issuer.ByClientCredentials(ctx, clientSecret)
	}
	return issuer.ByRefreshToken(ctx, l.RefreshToken)
}

// ByRefreshToken renews a person's sign-in.
func (i *Issuer) ByRefreshToken(ctx context.Context, token string) (Login, error) {
	return i.finish(i.config.TokenSource(i.context(ctx), &oauth2.Token{RefreshToken: token}).Token())
}

// Revoke has the issuer end the refresh token, if there is one and the issuer offers that, as in RFC 7009.
func (l Login) Revoke(ctx context.Context) error {
	if l.RefreshToken == "" {
		return nil
	}
	issuer, err := Discover(ctx, l.SignIn, l.CAFile)
	if err != nil || issuer.revocationURL == "" {
		return err
	}
	reply, err := issuer.client.PostForm(issuer.revocationURL, url.Values{
		"client_id": {l.SignIn.ClientID}, "token": {l.RefreshToken}, "token_type_hint": {"refresh_token"},
	})
	if err != nil {
		return err
	}
	_ = reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the issuer answered %s", reply.Status)
	}
	return nil
}
