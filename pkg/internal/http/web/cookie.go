package web

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	sessionCookie = "stackbridge"
	flowCookie    = "stackbridge-flow"
)

// cookie is the random text that a browser holds. The server stores only what it derives from that.
type cookie string

func (c cookie) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(c))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func (c cookie) id() []byte   { return c.derive("id") }
func (c cookie) csrf() string { return hex.EncodeToString(c.derive("csrf")) }

// validCSRF reports whether the form of a request comes from a page that was sent to this cookie's holder.
func (c cookie) validCSRF(r *http.Request) bool {
	return hmac.Equal([]byte(r.PostFormValue("csrf")), []byte(c.csrf()))
}

// tokens are what a browser has signed in with.
type tokens struct {
	Bearer, Refresh string
	// RenewAt is set along with Refresh.
	RenewAt time.Time
	// Renewing is set while a server has reserved the renewal, until RenewAt.
	Renewing bool
}

func (c cookie) cipher() cipher.AEAD {
	// Neither fails with a key of this length.
	block, _ := aes.NewCipher(c.derive("seal"))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func (c cookie) seal(t tokens) []byte {
	plain, _ := json.Marshal(t) // It has only text and a time.
	return c.cipher().Seal(nil, nil, plain, nil)
}

func (c cookie) open(sealed []byte) (t tokens, err error) {
	plain, err := c.cipher().Open(nil, nil, sealed, nil)
	if err == nil {
		err = json.Unmarshal(plain, &t)
	}
	return t, err
}

// origin is where the browser finds the server. Only loopback may do without HTTPS, which a proxy may have ended.
func origin(r *http.Request) url.URL {
	u := url.URL{Scheme: "https", Host: r.Host}
	if host := u.Hostname(); r.TLS == nil && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		u.Scheme = "http"
	}
	return u
}

// cookieName has the prefix that keeps a neighbouring host from setting the cookie.
func cookieName(r *http.Request, name string) string {
	if origin(r).Scheme == "https" {
		return "__Host-" + name
	}
	return name
}

// setCookie deletes the cookie if lifetime is negative. Lax lets a link from a pipeline or a chat open signed in.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r, name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		Secure: origin(r).Scheme == "https", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func readCookie(r *http.Request, name string) string {
	c, err := r.Cookie(cookieName(r, name))
	if err != nil {
		return ""
	}
	return c.Value
}
