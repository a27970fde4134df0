package sandbox_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// relayed returns both ends of a connection through a relay.
func relayed(t *testing.T) (relay *sandbox.Relay, client, server net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		defer listener.Close()
		relay, err = sandbox.NewRelay(listener.Addr().String())
	}
	if err == nil {
		client, err = net.Dial("tcp", relay.Address)
	}
	if err == nil {
		server, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		relay.Close()
		_ = client.Close()
		_ = server.Close()
	})
	return relay, client, server
}

func sendByte(from, to net.Conn) error {
	if _, err := from.Write([]byte{1}); err != nil {
		return err
	}
	_, err := to.Read(make([]byte, 1))
	return err
}

func TestRelayDeliversTheRequestAndDropsTheReply(t *testing.T) {
	relay, client, server := relayed(t)
	relay.Set(sandbox.Trouble{DropEvery: 2})
	if err := errors.Join(sendByte(client, server), sendByte(server, client), sendByte(client, server)); err != nil {
		t.Fatal(err)
	}
	if err := sendByte(server, client); !errors.Is(err, io.EOF) {
		t.Errorf("the second reply gave %v, want the end of the connection", err)
	}
}

func TestRelayHoldsDataBackWhileCut(t *testing.T) {
	relay, client, server := relayed(t)
	relay.Set(sandbox.Trouble{Cut: true})
	_ = server.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if err := sendByte(client, server); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("reading through the cut gave %v", err)
	}
	_ = client.Close()
	_ = server.SetReadDeadline(time.Time{})
	relay.Set(sandbox.Trouble{})
	if held, err := io.ReadAll(server); err != nil || len(held) != 1 {
		t.Errorf("afterwards came %v (%v), want the byte that was held", held, err)
	}
}
