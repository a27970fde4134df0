package proc

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// The range lies below the kernel's ephemeral ports, so no outgoing connection
// takes a port while its program is starting or restarting.
const firstPort, portCount = 15000, 15000

// Host is the address that servers listen on. In the real node's namespaces it is one that Pods reach.
var Host = "127.0.0.1"

// claims keeps the sockets from being closed by the garbage collector.
var claims sync.Map

// Addresses reserves n TCP addresses on Host for the rest of this process's life.
// It holds the UDP port of the same number as a claim that other sandboxes respect.
func Addresses(n int) ([]string, error) {
	var addresses []string
	for failures := 0; len(addresses) < n; {
		address := fmt.Sprintf("%s:%d", Host, firstPort+rand.IntN(portCount))
		err := claim(address)
		if err == nil {
			addresses = append(addresses, address)
			continue
		}
		failures++
		if failures == 100 {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
	}
	return addresses, nil
}

func claim(address string) error {
	udp, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	claims.Store(address, udp)
	// To listen as a probe would keep the port taken: a child that is forked meanwhile holds the socket until its exec.
	connection, err := net.DialTimeout("tcp", address, time.Second)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	if err == nil {
		_ = connection.Close()
		err = fmt.Errorf("%s has a listener", address)
	}
	return err
}

// Answers is a readiness check that passes once the URL answers 200.
func Answers(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", url, response.Status)
		}
		return nil
	}
}
