package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

const (
	// initFile, in the sandbox's folder, has the host's id of the process that holds the real node's namespaces.
	initFile = "init.pid"
	// pageFD is a socket that listens on the host's loopback. It is the one way in from there.
	pageFD = progressFD + 1
)

// superviseFromOutside runs the supervisor again in the real node's namespaces, until ctx ends.
func superviseFromOutside(ctx context.Context, dir string, progress *os.File) error {
	cmd, err := sandbox.Isolate(ctx, progress)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	page, err := listener.File()
	if err != nil {
		return err
	}
	cmd.ExtraFiles = []*os.File{progress, page}
	// No signal passes unshare, and killing that would not wait for what runs below it.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel = stdin.Close
	cmd.WaitDelay = 30 * time.Second
	defer proc.Tie(cmd)()
	if err := errors.Join(cmd.Start(), page.Close()); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, initFile), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600); err != nil {
		return err
	}
	err = cmd.Wait()
	if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, os.RemoveAll(envFile))
}

// superviseInside runs the sandbox until standard input closes.
func superviseInside(ctx context.Context, current state, progress io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends it too
	}()
	current.Network = network()
	return runSandbox(ctx, current, progress)
}

// showPage passes on to the server what arrives at pageFD, and returns the URL of that on the host.
func showPage(server string) (string, error) {
	target, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	file := os.NewFile(pageFD, "page")
	listener, err := net.FileListener(file)
	if err != nil {
		return "", err
	}
	go func() { fmt.Fprintln(os.Stderr, http.Serve(listener, httputil.NewSingleHostReverseProxy(target))) }()
	return "http://" + listener.Addr().String(), file.Close()
}

// network identifies this process's network namespace, on Linux.
func network() string {
	id, _ := os.Readlink("/proc/self/ns/net")
	return id
}

// outside reports whether the sandbox is in namespaces that this process is not in.
func (s state) outside() bool { return s.Mode.RealNode && s.Network != network() }
