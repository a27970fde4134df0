package rest

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
)

// pipeListener hands out connections in memory, so that the test's clock can stand still.
type pipeListener struct {
	accepted chan net.Conn
	closing  sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.accepted) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func TestStoppingServerAnswersOnceMoreOnAKeptConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := &pipeListener{accepted: make(chan net.Conn)}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		s := &Server{log: slog.New(slog.DiscardHandler), stopPolling: func() {}}
		ended := make(chan error, 1)
		go func() { ended <- s.serve(ctx, listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
		client, server := net.Pipe()
		listener.accepted <- server
		isLast := func() bool {
			_, _ = fmt.Fprint(client, "POST / HTTP/1.1\r\nHost: server\r\n\r\n") // a failure shows in the reply
			response, err := http.ReadResponse(bufio.NewReader(client), nil)
			if err != nil {
				t.Fatalf("the request was lost: %v", err)
			}
			defer response.Body.Close()
			return response.Close
		}

		if isLast() {
			t.Error("a running server does not keep the connection")
		}
		stop()
		synctest.Wait()
		if !isLast() {
			t.Error("a stopping server does not tell the client to leave")
		}
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}
