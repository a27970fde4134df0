package harness

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// Crashes kills a server just after each of its writes has landed, before it learns of that, and starts it again.
type Crashes struct {
	env   *Env
	paths *regexp.Regexp

	mu sync.Mutex
	// seen holds the writes that have had their crash, for the server may repeat one.
	seen   map[string]bool
	writes []string
}

// UseCrashingServer is UseOwnServer, with a crash for each write to a path of Kubernetes' API that matches.
func (e *Env) UseCrashingServer(paths string) *Crashes {
	e.tb.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", e.plane.ServerKubeconfig)
	Check(e.tb, err)
	target, err := url.Parse(config.Host)
	Check(e.tb, err)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, FlushInterval: -1,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	proxy.Transport, err = rest.TransportFor(config)
	Check(e.tb, err)

	c := &Crashes{env: e, paths: regexp.MustCompile(paths), seen: map[string]bool{}}
	door := httptest.NewServer(c.around(proxy))
	e.tb.Cleanup(door.Close)
	kubeconfig := filepath.Join(e.tb.TempDir(), "kubeconfig")
	Check(e.tb, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"door": {Server: door.URL}},
		Contexts: map[string]*clientcmdapi.Context{"door": {Cluster: "door"}}, CurrentContext: "door",
	}, kubeconfig))
	e.UseOwnServer(sandbox.ServerOptions{Env: []string{"KUBECONFIG=" + kubeconfig}})
	return c
}

// digits differ between a write and its repetition, in versions and times.
var digits = regexp.MustCompile(`\d+`)

func (c *Crashes) around(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || !c.paths.MatchString(r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		body, _ := io.ReadAll(r.Body) // The API server refuses one that is cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		write := r.Method + " " + r.URL.Path
		key := write + digits.ReplaceAllString(string(body), "")
		if c.seen[key] {
			next.ServeHTTP(w, r)
			return
		}
		c.seen[key] = true
		c.writes = append(c.writes, write)
		next.ServeHTTP(httptest.NewRecorder(), r)
		if ctx := c.env.tb.Context(); ctx.Err() == nil {
			c.restart(ctx)
		}
	})
}

func (c *Crashes) restart(ctx context.Context) {
	server := c.env.Server
	server.Kill()
	err := server.ExpireLeases(ctx)
	if err == nil {
		err = server.Start(ctx)
	}
	if err != nil && ctx.Err() == nil {
		c.env.tb.Error(err)
	}
}

// Writes lists those that the server has crashed at, as METHOD PATH. It returns once the server is back.
func (c *Crashes) Writes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.writes
}
