package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"
)

// askCache sends a command to the Valkey or Redis at CACHE_URL. It reads a reply of one line, which is empty for a missing key.
func askCache(ctx context.Context, command ...string) (string, error) {
	address, err := url.Parse(os.Getenv("CACHE_URL"))
	if err != nil {
		return "", fmt.Errorf("CACHE_URL: %w", err)
	}
	dialer := net.Dialer{Deadline: time.Now().Add(10 * time.Second)}
	conn, err := dialer.DialContext(ctx, "tcp", address.Host)
	if err != nil {
		return "", fmt.Errorf("reaching the cache: %w", err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(dialer.Deadline); err != nil {
		return "", err
	}

	request := fmt.Appendf(nil, "*%d\r\n", len(command))
	for _, word := range command {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(word), word)
	}
	if _, err := conn.Write(request); err != nil {
		return "", err
	}
	replies := bufio.NewReader(conn)
	switch line, err := replies.ReadString('\n'); {
	case err != nil, line == "$-1\r\n":
		return "", err
	case line[0] == '-':
		return "", fmt.Errorf("the cache refuses %s: %s", command[0], strings.TrimSpace(line[1:]))
	case line[0] == '$':
		line, err = replies.ReadString('\n')
		return strings.TrimSpace(line), err
	default:
		return strings.TrimSpace(line[1:]), nil
	}
}
