package cli

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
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
	// good is the last certificate that could be used.
	good    *tls.Certificate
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
	case !slices.EqualFunc(p.good.Certificate, before.Certificate, bytes.Equal):
		p.log.Info("TLS certificate renewed")
	}
	p.failing = err != nil
	return p.good, nil
}

// read leaves the path out of its error, in case it is the key itself.
func (p *keyPair) read() error {
	pair, err := tls.LoadX509KeyPair(p.certPath, p.keyPath)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		what := "key"
		if unread.Path == p.certPath {
			what = "certificate"
		}
		return fmt.Errorf("cannot read the %s: %w; give the path of a PEM file", what, unread.Err)
	} else if err != nil {
		return fmt.Errorf("these are not a PEM certificate and its key: %w", err)
	}
	p.good = &pair
	return nil
}
