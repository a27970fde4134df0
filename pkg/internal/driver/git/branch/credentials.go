package branch

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"
)

// Credentials are a Secret's data, with the keys that Flux uses.
type Credentials map[string][]byte

// text drops the line end that a value gets from an editor or from echo.
func (c Credentials) text(key string) string { return strings.TrimRight(string(c[key]), "\r\n") }

func (b *Branch) remote(c Credentials) (r remote, err error) {
	r.ref = plumbing.NewBranchReferenceName(b.name)
	r.credentials = c
	if r.endpoint, err = transport.NewEndpoint(b.url); err != nil {
		return r, err
	}
	switch r.endpoint.Protocol {
	case "ssh":
		r.transport = ssh.DefaultClient
		r.auth, err = sshAuth(r.endpoint, c)
	case "http", "https":
		r.transport = httpTransport
		r.auth = httpAuth(c)
		r.endpoint.CaBundle = []byte(cmp.Or(c.text("ca.crt"), c.text("caFile")))
		r.endpoint.ClientCert = c["tls.crt"]
		r.endpoint.ClientKey = c["tls.key"]
	default:
		err = fmt.Errorf("%s is no protocol that stackbridge pushes with", r.endpoint.Protocol)
	}
	return r, err
}

// httpTransport keeps its connections for each set of certificates.
var httpTransport = http.NewClientWithOptions(nil, &http.ClientOptions{CacheMaxEntries: 64})

func httpAuth(c Credentials) transport.AuthMethod {
	switch {
	case c.text("bearerToken") != "":
		return &http.TokenAuth{Token: c.text("bearerToken")}
	case c.text("username") != "" || c.text("password") != "":
		return &http.BasicAuth{Username: c.text("username"), Password: c.text("password")}
	}
	return nil
}

func sshAuth(endpoint *transport.Endpoint, c Credentials) (transport.AuthMethod, error) {
	for _, key := range []string{"identity", "known_hosts"} {
		if len(c[key]) == 0 {
			return nil, fmt.Errorf("SSH needs a git.secretRef whose Secret has the key %s", key)
		}
	}
	auth, err := ssh.NewPublicKeys(cmp.Or(endpoint.User, "git"), c["identity"], c.text("password"))
	if err != nil {
		return nil, fmt.Errorf("the Secret's identity: %w", err)
	}

	// The library reads known hosts only from a file. They are public.
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(c["known_hosts"])
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	hosts, err := ssh.NewKnownHostsDb(file.Name())
	if err != nil {
		reason := strings.TrimPrefix(err.Error(), "knownhosts: ")
		return nil, errors.New("the Secret's " + strings.Replace(reason, file.Name(), "known_hosts", 1))
	}
	host := net.JoinHostPort(endpoint.Host, strconv.Itoa(cmp.Or(endpoint.Port, ssh.DefaultPort)))
	auth.HostKeyCallback = hosts.HostKeyCallback()
	auth.HostKeyAlgorithms = hosts.HostKeyAlgorithms(host)
	if len(auth.HostKeyAlgorithms) == 0 {
		return nil, fmt.Errorf("the Secret's known_hosts has no key for %s; get one with ssh-keyscan", host)
	}
	return auth, nil
}
