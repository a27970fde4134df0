package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
)

func (o *serveOptions) loadTLS() error {
	switch {
	case o.tlsCert == "" && o.tlsKey == "":
		return nil
	case o.tlsKey == "":
		return o.from.blame(errors.New("a certificate needs its key; set --tls-key or STACKBRIDGE_TLS_KEY"), "tls-cert")
	case o.tlsCert == "":
		return o.from.blame(errors.New("a key needs its certificate; set --tls-cert or STACKBRIDGE_TLS_CERT"), "tls-key")
	}
	pair := &keyPair{certPath: o.tlsCert, keyPath: o.tlsKey, log: o.Log}
	o.tls = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: pair.get}
	return o.from.blame(pair.read(), "tls-cert", "tls-key")
}

// keyPair is a certificate that follows its files. It reads them for each handshake, and so sees every way of replacing one.
// controller-runtime's certwatcher would not do: it ignores a new chain for the same leaf.
type keyPair struct {
	certPath, keyPath string
	log               *slog.Logger

	mutex sync.Mutex
	// good is the last certificate that could be used. content is what it was parsed from, which spares each handshake that work.
	good    *tls.Certificate
	content string
	failing bool
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	before := p.good
	err := p.read()
	switch {
	case err != nil && !p.failing:
		p.log.Warn("keeping the TLS certificate, because its renewal cannot be used", "error", err)
	case p.good != before:
		p.log.Info("TLS certificate renewed")
	}
	p.failing = err != nil
	return p.good, nil
}

func (p *keyPair) read() error {
	cert, certErr := readPEM("certificate", p.certPath)
	key, keyErr := readPEM("key", p.keyPath)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return err
	}
	content := string(cert) + string(key)
	if p.good != nil && content == p.content {
		return nil
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("these are not a PEM certificate and its key: %w", err)
	}
	p.good = &pair
	p.content = content
	return nil
}

// readPEM leaves the path out of its error, in case it is the key itself.
func readPEM(what, path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the %s: %w; give the path of a PEM file", what, unread.Err)
	}
	return content, err
}
