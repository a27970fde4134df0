package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// serverShell has a server's variables, with a cluster that knows nothing. Its test
// is not parallel, because starting a server sets the loggers of libraries.
func serverShell(t *testing.T) *shell {
	cluster := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(cluster.Close)
	kubeconfig := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c,
contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, cluster.URL)
	return &shell{t: t, env: map[string]string{
		"STACKBRIDGE_KUBECONFIG": filepath.Join(folder(t, map[string]string{"config": "---\n" + kubeconfig}), "config"),
		"STACKBRIDGE_LISTEN":     "127.0.0.1:0",
		"STACKBRIDGE_TOKEN":      token,
	}}
}

// served is a "stackbridge serve" in the background.
type served struct {
	t       *testing.T
	address string
	entries chan string
	// stop ends the server as a signal does, and checks that it exits with 0.
	stop func()
}

// serve starts a server, and returns once it listens.
func (s *shell) serve() *served {
	s.t.Helper()
	logged, log := io.Pipe()
	ctx, cancel := context.WithCancel(s.t.Context())
	c, exit := s.console(io.Discard, log), make(chan int)
	go func() {
		code := c.run(ctx, []string{"serve", "--log-format", "json"})
		_ = log.Close()
		exit <- code
	}()
	server := &served{t: s.t, entries: make(chan string, 10000), stop: sync.OnceFunc(func() {
		cancel()
		if code := <-exit; code != 0 {
			s.t.Errorf("serve exits with %d", code)
		}
	})}
	s.t.Cleanup(server.stop)
	go func() {
		defer close(server.entries)
		for lines := bufio.NewScanner(logged); lines.Scan(); {
			server.entries <- lines.Text()
		}
	}()
	server.address = server.logs("serving")["address"].(string)
	return server
}

// logs waits for the next entry with that message.
func (s *served) logs(message string) map[string]any {
	s.t.Helper()
	for line := range s.entries {
		var entry map[string]any
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			s.t.Fatalf("the server says: %s", line)
		}
		if entry["msg"] == message {
			return entry
		}
	}
	s.t.Fatalf("the server ended without logging %q", message)
	return nil
}

func (s *served) answers(path string, want int) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, "http://"+s.address+path, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != want {
		s.t.Errorf("%s gives %d, want %d", path, reply.StatusCode, want)
	}
}

func TestServeRunsUntilItIsStopped(t *testing.T) {
	sh := serverShell(t)
	sh.env["STACKBRIDGE_DATABASE_URL"], sh.env["STACKBRIDGE_DATABASE_SCHEMA"] = storetest.Database(t)
	sh.env[minutesVariable] = "7"
	server := sh.serve()
	server.logs("ready")

	sh.env["STACKBRIDGE_SERVER"] = "http://" + server.address
	sh.run(0, "apply -f -", both)
	var status struct{ RequestedAt, Deadline time.Time }
	if err := json.Unmarshal([]byte(sh.run(0, "status preprod -o json").stdout), &status); err != nil {
		t.Fatal(err)
	}
	if got := status.Deadline.Sub(status.RequestedAt); got != 7*time.Minute {
		t.Errorf("the timeout is %s", got)
	}
}

func TestServeWaitsForTheDatabase(t *testing.T) {
	sh := serverShell(t)
	url, schema := storetest.Database(t)
	relay := storetest.NewRelay(t, url)
	sh.env["DB_URL"] = relay.URL
	sh.env["DB_SCHEMA_NAME"] = schema
	sh.env["STACKBRIDGE_METRICS_LISTEN"] = "127.0.0.1:0"
	server := sh.serve()
	metrics := &served{t: t, address: server.logs("serving metrics")["address"].(string)}
	server.logs("waiting for the database")
	server.answers("/healthz", http.StatusOK)
	server.answers("/metrics", http.StatusNotFound)
	metrics.answers("/metrics", http.StatusOK)
	metrics.answers("/api/v1/whoami", http.StatusNotFound)
	server.answers("/readyz", http.StatusServiceUnavailable)
	server.answers("/api/v1/clusters", http.StatusServiceUnavailable)

	relay.Set(storetest.Up)
	server.logs("lease acquired")
	server.answers("/readyz", http.StatusOK)
	server.answers("/api/v1/clusters", http.StatusOK)

	relay.Set(storetest.Hanging)
	server.answers("/readyz", http.StatusServiceUnavailable)
	server.answers("/healthz", http.StatusOK)
	relay.Set(storetest.Up)
}

func TestServeCanBeStoppedWhileItWaits(t *testing.T) {
	sh := serverShell(t)
	url, _ := storetest.Database(t)
	relay := storetest.NewRelay(t, url)
	sh.env["DB_URL"] = relay.URL
	for _, link := range []storetest.Link{storetest.Down, storetest.Hanging} {
		relay.Set(link)
		server := sh.serve()
		server.answers("/readyz", http.StatusServiceUnavailable)
		server.stop()
	}
}

func TestServeNamesTheSettingThatTheDatabaseRefuses(t *testing.T) {
	url, _ := storetest.Database(t)
	for variable, want := range map[string]string{
		"DB_PASSWORD":               `Error: DB_PASSWORD: the database refuses user "stackbridge"`,
		"DB_USERNAME":               `Error: DB_USERNAME, DB_URL: the database refuses user "hunter"`,
		"STACKBRIDGE_DATABASE_NAME": `Error: STACKBRIDGE_DATABASE_NAME: database "hunter" does not exist`,
	} {
		sh := serverShell(t)
		sh.env["DB_URL"] = url
		sh.env[variable] = "hunter"
		if refusal := sh.run(2, "serve --log-level debug").complains(want); variable == "DB_PASSWORD" {
			refusal.hides("hunter")
		}
	}
}

func TestServeRefusesAllBadSettingsAtOnce(t *testing.T) {
	sh := serverShell(t)
	delete(sh.env, "STACKBRIDGE_TOKEN")
	sh.run(2, "serve").complains("set STACKBRIDGE_DATABASE_URL", "STACKBRIDGE_TOKEN")
	sh.run(2, "serve --timeout 0").complains(`invalid argument "0" for "--timeout"`)

	bad := map[string]string{
		minutesVariable: "soon", tenantsVariable + "_0": "a_b", tenantsVariable + "_1": "a--b",
		"DB_URL": "jdbc:postgresql://db/app?socketTimeout=1", "STACKBRIDGE_LOG_LEVEL": "loud", "STACKBRIDGE_TOKEN": "two words",
		"STACKBRIDGE_KUBECONFIG": "testdata/absent", "STACKBRIDGE_NAMESPACE": "Flux System", "STACKBRIDGE_TLS_CERT": "tls.crt",
		"STACKBRIDGE_RESOURCES": "perhaps", "STACKBRIDGE_RESOURCE_SELECTOR": "a in b", "STACKBRIDGE_METRICS_LISTEN": "9090",
	}
	maps.Copy(sh.env, bad)
	refusal := sh.run(2, "serve --listen 8080").complains("--listen: must be HOST:PORT").hides("two words")
	for variable := range bad {
		refusal.complains(variable + ": ")
	}
}

func TestServeNeedsAnAudienceForJWTs(t *testing.T) {
	const remedy = "set --oidc-audience or STACKBRIDGE_OIDC_AUDIENCE"
	for variable, value := range map[string]string{
		"STACKBRIDGE_JWT_PUBLIC_KEY": "key.pem", publicKeyVariable: "file:/key.pem", "STACKBRIDGE_OIDC_ISSUER": "https://issuer.invalid",
	} {
		sh := serverShell(t)
		sh.env[variable] = value
		sh.env["STACKBRIDGE_OIDC_AUDIENCE"] = " "
		sh.run(2, "serve").complains(variable+": JWTs need an audience", remedy)
	}
	serverShell(t).run(2, "serve --jwt-public-key key.pem --oidc-audience=").complains("--jwt-public-key: JWTs need an audience", remedy)
}

func TestServeShowsNoSecret(t *testing.T) {
	sh := serverShell(t)
	const password = "hunter2"
	for _, url := range []string{
		"postgres://me:" + password + "%zz@127.0.0.1:x/db",
		"postgres://me:" + password + "/more@127.0.0.1/db",
		"port=x password = '" + password,
	} {
		sh.env["STACKBRIDGE_DATABASE_URL"] = url
		sh.run(0, "serve --help").hides(password).hides(token)
		sh.run(0, "status --help").hides(token)
		sh.run(2, "serve "+url).hides(password)
		sh.run(2, "serve --log-level debug").complains("database URL").hides(password).hides(token)
	}
}

func TestServeClaimsItsPortFirst(t *testing.T) {
	sh := serverShell(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	sh.env["STACKBRIDGE_DATABASE_URL"] = "host=" + t.TempDir()
	sh.run(1, "serve --listen "+other.Listener.Addr().String()).complains("address already in use")
	sh.run(1, "serve --metrics-listen "+other.Listener.Addr().String()).complains("--metrics-listen: ", "address already in use")
}
