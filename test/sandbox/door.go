package sandbox

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"sync"

	"k8s.io/client-go/util/cert"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// Door is a further way to the Git server's repositories, which asks for credentials and can be shut.
type Door struct {
	// URL is the base, as Sources.Git is.
	URL string
	// Secret holds the credentials, under Flux's key names.
	Secret map[string]string

	address string
	// serve starts to answer on a listener. stop closes that, and all its connections.
	serve func(net.Listener) (stop func())

	mu   sync.Mutex
	stop func()
}

func (s *Sandbox) newDoor() (*Door, *log.Logger, error) {
	addresses, err := proc.Addresses(1)
	if err != nil {
		return nil, nil, err
	}
	file, err := proc.OpenLog(s.LogPath("git"))
	if err != nil {
		return nil, nil, err
	}
	d := &Door{address: addresses[0]}
	s.onStop(func() { d.Shut(); _ = file.Close() })
	return d, log.New(file, d.address+" ", log.LstdFlags|log.Lmicroseconds|log.Lmsgprefix), nil
}

// Open starts to accept connections, always at the same address.
func (d *Door) Open() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	listener, err := net.Listen("tcp", d.address)
	if err == nil {
		d.stop = d.serve(listener)
	}
	return err
}

// Shut refuses connections, as a remote that is down does.
func (d *Door) Shut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop != nil {
		d.stop()
		d.stop = nil
	}
}

// BasicDoor opens a Door for HTTPS with a password.
func (s *Sandbox) BasicDoor() (*Door, error) {
	secret := map[string]string{"username": "git", "password": rand.Text()}
	return s.httpsDoor(secret, func(r *http.Request) bool {
		username, password, _ := r.BasicAuth()
		return username == secret["username"] && password == secret["password"]
	})
}

// BearerDoor opens a Door for HTTPS with a token.
func (s *Sandbox) BearerDoor() (*Door, error) {
	token := rand.Text()
	return s.httpsDoor(map[string]string{"bearerToken": token}, func(r *http.Request) bool {
		return r.Header.Get("Authorization") == "Bearer "+token
	})
}

func (s *Sandbox) httpsDoor(secret map[string]string, admits func(*http.Request) bool) (*Door, error) {
	certificate, key, certErr := cert.GenerateSelfSignedCertKey(proc.Host, nil, nil)
	pair, pairErr := tls.X509KeyPair(certificate, key)
	d, logger, err := s.newDoor()
	if err := errors.Join(certErr, pairErr, err); err != nil {
		return nil, err
	}
	secret["ca.crt"] = string(certificate)
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admits(r) {
			http.Error(w, "invalid credentials", http.StatusUnauthorized)
			return
		}
		s.git.ServeHTTP(w, r)
	})
	d.URL = "https://" + d.address
	d.Secret = secret
	d.serve = func(listener net.Listener) func() {
		server := &http.Server{Handler: logged(guarded)(logger), ErrorLog: logger}
		go func() {
			logger.Print(server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}})))
		}()
		return func() {
			_ = server.Close()
			_ = listener.Close()
		}
	}
	return d, d.Open()
}
