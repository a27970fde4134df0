package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"k8s.io/client-go/util/keyutil"
)

// SSHDoor opens a Door for SSH, with a host key and a client's key of its own.
func (s *Sandbox) SSHDoor() (*Door, error) {
	host, _, hostErr := newSSHKey()
	client, identity, clientErr := newSSHKey()
	d, logger, err := s.newDoor()
	if err := errors.Join(hostErr, clientErr, err); err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), client.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	d.URL = "ssh://git@" + d.address
	d.Secret = map[string]string{"identity": identity, "known_hosts": knownhosts.Line([]string{d.address}, host.PublicKey()) + "\n"}
	d.serve = func(listener net.Listener) func() {
		ctx, cancel := context.WithCancel(context.Background())
		go func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				go s.git.serveSSH(ctx, conn, config, logger)
			}
		}()
		return func() { cancel(); _ = listener.Close() }
	}
	return d, d.Open()
}

func newSSHKey() (signer ssh.Signer, private string, err error) {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err == nil {
		signer, err = ssh.ParsePrivateKey(key)
	}
	return signer, string(key), err
}

func (g *gitServer) serveSSH(ctx context.Context, conn net.Conn, config *ssh.ServerConfig, logger *log.Logger) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, sessions, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		logger.Print(err)
		return
	}
	go ssh.DiscardRequests(global)
	for session := range sessions {
		if channel, requests, err := session.Accept(); err == nil {
			go g.serveSession(ctx, channel, requests, logger)
		}
	}
}

// serveSession runs the first command that is asked for.
func (g *gitServer) serveSession(ctx context.Context, channel ssh.Channel, requests <-chan *ssh.Request, logger *log.Logger) {
	defer channel.Close()
	for request := range requests {
		var asked struct{ Command string }
		ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil
		_ = request.Reply(ok, nil)
		if !ok {
			continue
		}
		go ssh.DiscardRequests(requests)
		logger.Print(asked.Command)
		var exit struct{ Status uint32 }
		if err := g.runService(ctx, asked.Command, channel); err != nil {
			_, _ = fmt.Fprintln(channel.Stderr(), err)
			exit.Status = 1
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
		return
	}
}

// gitCommand splits what a Git client asks for over SSH into service and repository.
var gitCommand = regexp.MustCompile(`^git-(upload-pack|receive-pack) '((?:/\w[\w.-]*?)+?)(?:\.git)?'$`)

func (g *gitServer) runService(ctx context.Context, command string, channel ssh.Channel) error {
	match := gitCommand.FindStringSubmatch(command)
	if match == nil {
		return errors.New("only Git is served here")
	}
	service, repository := match[1], match[2]+".git"
	if service == "receive-pack" {
		if err := g.create(ctx, repository); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, g.git, "-c", "receive.autogc=false", service, filepath.Join(g.root, repository))
	cmd.Env = isolated(g.root)
	cmd.Stdout = channel
	cmd.Stderr = channel.Stderr()
	// With the channel as Stdin, Run would wait for a client that waits for the exit status.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		_ = stdin.Close()
	}()
	return cmd.Run()
}
