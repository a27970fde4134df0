package cli

import (
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// company is a shell with no token, and a real server that trusts an issuer.
type company struct {
	*shell
	issuer *authtest.Issuer
	api    http.Handler
	url    string
	// spy, if set, sees each request first.
	spy atomic.Pointer[func(*http.Request)]
}

func newCompany(t *testing.T) *company {
	c := &company{shell: newShell(t), issuer: authtest.Start(t)}
	c.issuer.With(func(s *authtest.State) { s.Roles = []string{"stackbridge:default:deployer"} })
	log := slog.New(slog.DiscardHandler)
	verifier, err := auth.New(t.Context(), auth.Config{
		SignIn:  v1alpha1.SignIn{Issuer: c.issuer.URL, Audience: authtest.Audience},
		Mapping: auth.Mapping{RolesClaims: []string{"roles"}, RolePrefix: "stackbridge:"},
	}, log)
	if err != nil {
		t.Fatal(err)
	}
	c.api = rest.New(service.New(storetest.Open(t), service.Options{}), rest.Options{Token: token, JWT: verifier, Log: log})
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if spy := c.spy.Load(); spy != nil {
			(*spy)(r)
		}
		c.api.ServeHTTP(w, r)
	}))
	t.Cleanup(listening.Close)
	c.url = listening.URL
	c.env[configDirVariable] = filepath.Join(t.TempDir(), "new")
	c.browse = visit
	return c
}

// visit is a browser whose user is signed in at the issuer.
func visit(address string) error {
	reply, err := http.Get(address)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (c *company) loginsFile() string { return filepath.Join(c.env[configDirVariable], "logins.json") }

func (c *company) saved() string {
	data, _ := os.ReadFile(c.loginsFile())
	return string(data)
}

// shortLived makes the issuer's tokens due for renewal from the start.
func shortLived(s *authtest.State) { s.Lifetime = 20 * time.Second }

// expired makes them expired from the start, to the command line.
func expired(s *authtest.State) { s.Lifetime = -time.Minute }

func TestFromLoginToLogout(t *testing.T) {
	c := newCompany(t)
	c.run(0, "login --server "+c.url+"/").prints("Signed in to " + c.url + " as user:alice, with deployer in default").hides("eyJ")
	if info, err := os.Stat(c.loginsFile()); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	c.run(0, "whoami").mentions("Server:   "+c.url, "Name:     user:alice", "Roles:    deployer in default", "Expires:")
	c.run(0, "apply -f -", shop)
	c.run(2, "get stacks -n payments").complains("this needs the role viewer in tenant payments")
	c.run(0, "whoami --token "+token).mentions("admin in all tenants")

	c.run(0, "logout").prints("Signed out of " + c.url)
	c.run(2, "whoami").complains("run stackbridge login")
	c.run(0, "logout").complains("No login is saved")
	c.issuer.With(func(s *authtest.State) {
		if len(s.Grants) > 0 || s.Issued != 1 || strings.Contains(c.saved(), "eyJ") {
			t.Errorf("the issuer is left with %+v, and the file with %s", s, c.saved())
		}
	})
}

func TestTheBrowserLoginTakesOnlyItsOwnAnswer(t *testing.T) {
	c := newCompany(t)
	c.browse = func(address string) error {
		asked, _ := url.Parse(address)
		back := asked.Query().Get("redirect_uri")
		_ = visit(back + "?state=another&error=forged")
		return visit(back + "?error=access_denied&error_description=not+assigned&state=" + asked.Query().Get("state"))
	}
	c.run(2, "login --server "+c.url).complains("the issuer refuses: access_denied: not assigned")
}

func TestLoginByDeviceFallsBackOnTheIDToken(t *testing.T) {
	c := newCompany(t)
	c.issuer.With(func(s *authtest.State) { s.Opaque = true })
	c.run(0, "login --device --server "+c.url).complains("enter the code " + authtest.UserCode).mentions("user:alice")
}

func TestLoginByClientCredentials(t *testing.T) {
	c := newCompany(t)
	c.issuer.With(expired)
	line := "login --client-credentials --client-id " + authtest.Pipeline + " --server " + c.url
	c.run(2, line).complains(clientSecretVariable)
	c.env[clientSecretVariable] = "hunter2"
	c.run(2, line).complains("invalid_client").hides("hunter2")

	c.env[clientSecretVariable] = authtest.ClientSecret + "\n"
	c.run(0, line)
	c.run(0, "whoami").mentions("user:pipeline")
	if strings.Contains(c.saved(), authtest.ClientSecret) {
		t.Error("the client's secret was saved")
	}
	delete(c.env, clientSecretVariable)
	c.run(2, "whoami").complains("the login cannot be renewed: STACKBRIDGE_CLIENT_SECRET is not set")
}

func TestALoginIsNeverSentToAnotherServer(t *testing.T) {
	c := newCompany(t)
	c.run(2, "login --token-stdin --server "+c.url, "wrong").complains("nothing was saved")
	c.run(0, "login --token-stdin --server "+c.url, "\uFEFF"+token+"\r\n").hides(token)

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer other.Close()
	c.run(2, "whoami --server "+other.URL).complains("not signed in to this server")
	c.run(2, "whoami --server=").complains("--server is empty")
	c.run(2, "whoami --token=").complains("--token is empty")
	c.env["STACKBRIDGE_SERVER"] = other.URL
	c.run(2, "whoami").complains("not signed in to this server")
	c.run(0, "whoami --server "+c.url)
}

func TestALoginIsRenewedDuringAWait(t *testing.T) {
	c := newCompany(t)
	c.issuer.With(shortLived)
	c.run(0, "login --server "+c.url)
	c.run(0, "apply -f -", both)

	var first atomic.Pointer[string]
	c.spy.Store(new(func(r *http.Request) {
		bearer := r.Header.Get("Authorization")
		if first.CompareAndSwap(nil, &bearer) {
			return
		}
		c.spy.Store(nil)
		if bearer == *first.Load() {
			t.Error("the second poll has the first one's token")
		}
		// This ends the wait.
		deletion := httptest.NewRequestWithContext(r.Context(), http.MethodDelete, "/api/v1/tenants/default/environments/preprod", nil)
		deletion.Header = r.Header
		c.api.ServeHTTP(httptest.NewRecorder(), deletion)
	}))
	c.run(1, "wait preprod").complains("preprod is being deleted")
}

func TestCommandsThatRunTogetherUseNoRefreshTokenTwice(t *testing.T) {
	c := newCompany(t)
	c.issuer.With(expired)
	c.run(0, "login --server "+c.url)
	var commands sync.WaitGroup
	for range 8 {
		commands.Go(func() { c.run(0, "whoami") })
	}
	commands.Wait()
}

func TestWhenRenewalFails(t *testing.T) {
	c := newCompany(t)
	c.issuer.With(shortLived)
	c.run(0, "login --server "+c.url)
	c.issuer.With(func(s *authtest.State) { s.Away = true })
	c.run(0, "whoami")

	c.issuer.With(func(s *authtest.State) { s.Away = false; expired(s) })
	c.run(0, "whoami")
	c.issuer.With(func(s *authtest.State) { s.Away = true })
	c.run(1, "whoami").complains("the login cannot be renewed", "503")
	c.issuer.With(func(s *authtest.State) { s.Away = false; clear(s.Grants) })
	c.run(2, "whoami").complains("invalid_grant; run stackbridge login")
}

func TestAPrivateAuthorityIsTrustedAndRemembered(t *testing.T) {
	c := newCompany(t)
	private := httptest.NewUnstartedServer(c.api)
	private.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn)
	private.StartTLS()
	defer private.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw})

	line := "login --token-stdin --server " + private.URL
	c.run(1, line, token).complains("unknown authority; to trust a private one, give --ca-file")
	c.run(0, line+" --ca-file "+filepath.Join(folder(t, map[string]string{"ca.pem": string(authority)}), "ca.pem"), token)
	c.run(0, "whoami").mentions(private.URL)
}

func TestAGivenAuthorityWinsOverTheSavedOneInARenewal(t *testing.T) {
	c := newCompany(t)
	c.issuer.With(shortLived)
	private := httptest.NewTLSServer(nil)
	private.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}))
	dir := folder(t, map[string]string{"old.pem": authority, "new.pem": authority})
	c.run(0, "login --server "+c.url+" --ca-file "+filepath.Join(dir, "old.pem"))
	if err := os.Remove(filepath.Join(dir, "old.pem")); err != nil {
		t.Fatal(err)
	}
	before := c.saved()
	c.run(0, "whoami --ca-file "+filepath.Join(dir, "new.pem"))
	if c.saved() == before {
		t.Error("the login was not renewed with the given authority")
	}
}

func TestADamagedFileStopsOnlyThoseWhoNeedIt(t *testing.T) {
	sh := connected(t)
	sh.env[configDirVariable] = folder(t, map[string]string{"logins.json": "{hunter2"})
	sh.run(0, "whoami")
	delete(sh.env, "STACKBRIDGE_TOKEN")
	sh.run(2, "whoami").complains("logins.json is damaged; delete it").hides("hunter2")
}

func TestServeNamesWrongSignInSettings(t *testing.T) {
	sh := serverShell(t)
	sh.env["STACKBRIDGE_OIDC_AUDIENCE"] = "stackbridge"
	sh.run(2, "serve").complains("STACKBRIDGE_OIDC_AUDIENCE has no effect without")
	sh.run(2, "serve --oidc-issuer login.invalid").complains("--oidc-issuer: it must be an https:// URL")

	delete(sh.env, "STACKBRIDGE_TOKEN")
	sh.env[publicKeyVariable] = "file:" + filepath.Join(t.TempDir(), "absent")
	sh.env["STACKBRIDGE_OIDC_GROUPS"] = "ops=admin"
	sh.run(2, "serve").complains(publicKeyVariable+": open ", `STACKBRIDGE_OIDC_GROUPS: group "ops"`).hides("STACKBRIDGE_TOKEN")
}
