package proc

import (
	"context"
	"net"
	"os/exec"
	"sync"
	"testing"
)

// A child holds a copy of each open socket from its fork to its exec.
func TestAnAddressIsFreeWhileProgramsStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var starters sync.WaitGroup
	defer starters.Wait()
	defer cancel()
	for range 4 {
		starters.Go(func() {
			for ctx.Err() == nil {
				_ = exec.CommandContext(ctx, "true").Run()
			}
		})
	}
	for range 500 {
		addresses, err := Addresses(1)
		if err != nil {
			t.Fatal(err)
		}
		listener, err := net.Listen("tcp", addresses[0])
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
	}
}

func TestAnAddressWithAListenerIsNotClaimed(t *testing.T) {
	listener, err := net.Listen("tcp", Host+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if claim(listener.Addr().String()) == nil {
		t.Error("it was claimed")
	}
}
