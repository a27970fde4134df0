package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// serveAnyRegistry starts an HTTPS proxy behind which every host is the sandbox's registry, and returns the variables that make
// containerd use it. After a mirror, containerd would try the host itself, and report a missing image as a failure of DNS.
func (s *Sandbox) serveAnyRegistry() ([]string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "sandbox"}, key)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(s.Dir, "registry-authority.crt")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: authority.Raw}), 0o600); err != nil {
		return nil, err
	}
	certify := func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		leaf := &x509.Certificate{
			DNSNames: []string{hello.ServerName}, IPAddresses: []net.IP{net.ParseIP(proc.Host)},
			NotBefore: authority.NotBefore, NotAfter: time.Now().Add(time.Hour),
		}
		signed, err := x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), key)
		return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{GetCertificate: certify})
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Registry})}
	go func() { _ = server.Serve(listener) }() // ends when it is closed
	s.onStop(func() { _ = server.Close() })

	address, err := s.serve("registry-proxy", func(*log.Logger) http.Handler { return tunnelTo(listener.Addr().String()) })
	return []string{"HTTPS_PROXY=http://" + address, "SSL_CERT_FILE=" + file}, err
}

// tunnelTo answers every CONNECT with a connection to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = server.Close() }()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		// Whichever side fails or ends closes the other.
		go func() {
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		_, _ = io.Copy(server, client)
	}
}
