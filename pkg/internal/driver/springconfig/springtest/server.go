// Package springtest is a stand-in for Spring Cloud Config Server, for tests and the sandbox.
//
// The test module links to these files, so they import nothing of stackbridge.
package springtest

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Options say what a Server wants of its clients. The zero value is TLS, open to all.
type Options struct {
	// Token, or Username with Password, is required if it is set. With both, either will do.
	Token, Username, Password string
	// ConfigToken is required as X-Config-Token.
	ConfigToken string
	// ClientCertificate requires the Server's ClientCert.
	ClientCertificate bool
	// PlainHTTP turns TLS off.
	PlainHTTP bool
	// NoVersion leaves the commit unnamed, as a backend other than Git does.
	NoVersion bool
}

// Server listens on loopback.
type Server struct {
	URL string
	// CA, ClientCert and ClientKey are in PEM form. Each Server has an authority of its own.
	CA, ClientCert, ClientKey string

	options Options
	http    *httptest.Server

	mu sync.Mutex
	// heads holds each branch's commit, and commits the files of each.
	heads   map[string]string
	commits map[string]Files
	hook    Hook
	shut    bool

	requests                  []string
	active, peak, connections int
}

// Hook sees each admitted request first, and reports whether it has answered it. It may block.
type Hook func(w http.ResponseWriter, r *http.Request) bool

// Start returns a Server with no branch. Close it after use.
func Start(options Options) *Server {
	s := &Server{options: options, heads: map[string]string{}, commits: map[string]Files{}}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.http.Config.ErrorLog = log.New(io.Discard, "", 0) // Refused handshakes are expected.
	s.http.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.locked(func() { s.connections++ })
		}
	}

	authority := issue(nil)
	s.CA, _ = encode(authority)
	s.ClientCert, s.ClientKey = encode(issue(&authority))
	s.http.TLS = &tls.Config{Certificates: []tls.Certificate{issue(&authority)}, ClientCAs: x509.NewCertPool()}
	if options.ClientCertificate {
		s.http.TLS.ClientAuth = tls.RequireAndVerifyClientCert
		s.http.TLS.ClientCAs.AddCert(authority.Leaf)
	}
	if options.PlainHTTP {
		s.http.Start()
	} else {
		s.http.StartTLS()
	}
	s.URL = s.http.URL
	return s
}

// Close ends the Server, and frees its port.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Shut drops every request until Open. The port is kept, so that nothing else takes it.
func (s *Server) Shut() { s.locked(func() { s.shut = true }) }

// Open ends Shut.
func (s *Server) Open() { s.locked(func() { s.shut = false }) }

// Intercept sets the Hook, for faults and delays. nil removes it.
func (s *Server) Intercept(hook Hook) { s.locked(func() { s.hook = hook }) }

// Requests lists the path and query of each request so far, also of those that were dropped or refused.
func (s *Server) Requests() (requests []string) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Peak is the most requests that were under way at once.
func (s *Server) Peak() (peak int) {
	s.locked(func() { peak = s.peak })
	return peak
}

// Connections counts those that were ever made.
func (s *Server) Connections() (count int) {
	s.locked(func() { count = s.connections })
	return count
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.RequestURI)
	s.active++
	s.peak = max(s.peak, s.active)
	shut, hook := s.shut, s.hook
	s.mu.Unlock()
	defer s.locked(func() { s.active-- })

	switch {
	case shut:
		panic(http.ErrAbortHandler)
	case !s.admits(r):
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
	case s.options.ConfigToken != "" && r.Header.Get("X-Config-Token") != s.options.ConfigToken:
		http.Error(w, "Forbidden", http.StatusForbidden)
	case hook == nil || !hook(w, r):
		s.answer(w, r)
	}
}

func (s *Server) admits(r *http.Request) bool {
	o := s.options
	username, password, _ := r.BasicAuth()
	return o.Token == "" && o.Username == "" ||
		o.Token != "" && r.Header.Get("Authorization") == "Bearer "+o.Token ||
		o.Username != "" && username == o.Username && password == o.Password
}
