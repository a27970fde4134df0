package login

import (
	"context"
	"time"
)

// margin is how long before its end a token is renewed.
const margin = 30 * time.Second

const errSignedOut = RefusedError("you have signed out")

func (l Login) endsWithin(d time.Duration) bool {
	return !l.ExpiresAt.IsZero() && time.Until(l.ExpiresAt) < d
}

// Token returns the token that is saved for a server, and renews one that is about to expire.
// Only a login by client credentials needs clientSecret for that. caFile is trusted for it.
func (f Folder) Token(ctx context.Context, server, clientSecret, caFile string) (string, error) {
	saved, err := f.Read()
	if err != nil {
		return "", err
	}
	old, ok := saved.Servers[Key(server)]
	switch {
	case !ok:
		return "", errSignedOut
	case !old.endsWithin(margin):
		return old.Token, nil
	}
	renewed, err := f.renew(ctx, Key(server), clientSecret, caFile)
	if err != nil && !old.endsWithin(0) {
		return old.Token, nil
	}
	return renewed.Token, err
}

// renew holds the lock throughout, because an issuer may end a login whose refresh token is used twice.
func (f Folder) renew(ctx context.Context, key, clientSecret, caFile string) (login Login, err error) {
	err = f.Update(ctx, func(saved *Saved) (err error) {
		var ok bool
		if login, ok = saved.Servers[key]; !ok {
			return errSignedOut
		}
		if login.endsWithin(margin) {
			remembered := login.CAFile
			login.CAFile = caFile
			// Giving up halfway would lose the next refresh token.
			login, err = login.renew(context.WithoutCancel(ctx), clientSecret)
			login.CAFile = remembered
			saved.Servers[key] = login
		}
		return err
	})
	return login, err
}
