package auth

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
)

const (
	fetchTimeout = 5 * time.Second
	// fetchPause is the least time between fetches, which anyone can cause with a made-up key ID.
	fetchPause = 5 * time.Second
	// keyTTL is how long a key is trusted after the issuer has withdrawn it.
	keyTTL = 5 * time.Minute
	// retryPause takes the place of keyTTL after a fetch that failed. Requests wait for each attempt.
	retryPause     = 30 * time.Second
	maxKeySetBytes = 1 << 20
)

var errNoKeys = errors.New("the key set has no public key for signatures")

// discovery keeps an issuer's keys. Unlike go-oidc's RemoteKeySet it bounds its
// requests, drops withdrawn keys, and tells an absent issuer from a bad signature.
type discovery struct {
	issuer string
	client *http.Client
	log    *slog.Logger
	now    func() time.Time

	fetching singleflight.Group
	last     atomic.Pointer[fetched]
}

// fetched is the outcome of a fetch. One that failed keeps the keys of the one before.
type fetched struct {
	at   time.Time
	keys []jose.JSONWebKey
	err  error
}

func discover(ctx context.Context, config Config, log *slog.Logger) (*discovery, error) {
	if err := CheckPrivate(config.Issuer); err != nil {
		return nil, SettingError{"oidc-issuer", err}
	}
	roots, err := RootCAs(config.CAFile)
	if err != nil {
		return nil, SettingError{"oidc-ca-file", err}
	}
	d := &discovery{issuer: config.Issuer, client: IssuerClient(roots), log: log, now: time.Now}
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](d.refresh(ctx, &fetched{}).err); ok {
		return nil, SettingError{"oidc-issuer", fmt.Errorf("the issuer calls itself %q; give exactly that", mismatch.Discovered)}
	}
	return d, nil
}

func (d *discovery) keys(ctx context.Context, id string) ([]crypto.PublicKey, error) {
	last := d.last.Load()
	if last.outdated(id, d.now()) {
		// Others share this fetch, so it goes on if this request is abandoned.
		shared, _, _ := d.fetching.Do("", func() (any, error) {
			if newer := d.last.Load(); newer != last {
				return newer, nil
			}
			return d.refresh(context.WithoutCancel(ctx), last), nil
		})
		last = shared.(*fetched)
	}
	keys := last.find(id)
	if len(keys) == 0 && last.err != nil {
		return nil, ErrIssuerAway
	}
	return keys, nil
}

// outdated reports whether a token with the key ID is worth another fetch.
func (f *fetched) outdated(id string, now time.Time) bool {
	age := now.Sub(f.at)
	return age >= keyTTL || age >= retryPause && f.err != nil || age >= fetchPause && len(f.find(id)) == 0
}

func (f *fetched) find(id string) []crypto.PublicKey {
	var keys []crypto.PublicKey
	for _, key := range f.keys {
		if id == "" || key.KeyID == "" || key.KeyID == id {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

func (d *discovery) refresh(ctx context.Context, before *fetched) *fetched {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	keys, err := d.fetch(ctx)
	if err != nil {
		// The error can quote a whole error page.
		d.log.Warn("cannot get the keys of --oidc-issuer", "issuer", d.issuer, "error", fmt.Sprintf("%.300s", err))
		if !errors.Is(err, errNoKeys) {
			keys = before.keys
		}
	}
	result := &fetched{at: d.now(), keys: keys, err: err}
	d.last.Store(result)
	return result
}

func (d *discovery) fetch(ctx context.Context) ([]jose.JSONWebKey, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, d.client), d.issuer)
	if err != nil {
		return nil, err
	}
	var described oidc.ProviderConfig
	if err := provider.Claims(&described); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, described.JWKSURL, nil)
	if err != nil {
		return nil, err
	}
	reply, err := d.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", described.JWKSURL, reply.Status)
	}
	return signingKeys(io.LimitReader(reply.Body, maxKeySetBytes))
}

// signingKeys reads a key set. It skips the keys that are of no use here, as RFC 7517 asks.
func signingKeys(r io.Reader) ([]jose.JSONWebKey, error) {
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(r).Decode(&set); err != nil {
		return nil, fmt.Errorf("reading the key set: %w", err)
	}
	var keys []jose.JSONWebKey
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if json.Unmarshal(raw, &key) == nil && key.Use != "enc" && checkKey(key.Key) == nil {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 && set.Keys != nil {
		return nil, errNoKeys
	} else if len(keys) == 0 {
		return nil, errors.New("the reply is no key set")
	}
	return keys, nil
}
