package main

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

const cacheTimeout = 10 * time.Second

// cache is one connection to the Valkey or Redis at CACHE_URL. It connects when it is first asked, and again after an error.
type cache struct {
	mu   sync.Mutex
	conn net.Conn
}

func (c *cache) ask(command ...string) (reply string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil {
		if c.conn, err = net.DialTimeout("tcp", strings.TrimPrefix(os.Getenv("CACHE_URL"), "redis://"), cacheTimeout); err != nil {
			return "", fmt.Errorf("reaching the cache: %w", err)
		}
	}
	if reply, err = exchange(c.conn, command); err != nil {
		_ = c.conn.Close()
		c.conn = nil
		return "", fmt.Errorf("asking the cache to %s: %w", command[0], err)
	}
	return reply, nil
}

// exchange sends a command, and reads a reply of one line, which is empty for a missing key.
func exchange(conn net.Conn, command []string) (string, error) {
	if err := conn.SetDeadline(time.Now().Add(cacheTimeout)); err != nil {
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
		return "", errors.New(strings.TrimSpace(line[1:]))
	case line[0] == '$':
		line, err = replies.ReadString('\n')
		return strings.TrimSpace(line), err
	default:
		return strings.TrimSpace(line[1:]), nil
	}
}
