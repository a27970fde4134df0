package sandbox

import (
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
)

// service does for the servers of one schema what a Kubernetes Service does: its address
// outlasts each of them, and leads to one that runs.
type service struct {
	url string

	mu      sync.Mutex
	servers []*Server
}

// join adds server to the service of its schema, and returns that one's URL.
func (s *Sandbox) join(server *Server) (string, error) {
	found, _ := s.services.LoadOrStore(server.Schema, &service{})
	v := found.(*service) //nolint:forcetypeassert // Nothing else is stored.
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.url == "" {
		address, err := s.serve("service-"+server.Schema, func(*log.Logger) http.Handler { return v })
		if err != nil {
			return "", err
		}
		v.url = "http://" + address
	}
	v.servers = append(v.servers, server)
	return v.url, nil
}

func (v *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.mu.Lock()
	servers := slices.Clone(v.servers)
	v.mu.Unlock()
	i := slices.IndexFunc(servers, func(s *Server) bool { return s.serving.Load() })
	if i < 0 {
		http.Error(w, "no server runs", http.StatusServiceUnavailable)
		return
	}
	proxy := httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme = "http"
		r.Out.URL.Host = strings.TrimPrefix(servers[i].URL, "http://")
	}}
	proxy.ServeHTTP(w, r)
}
