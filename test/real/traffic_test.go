package real_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// A call is a request to send again and again.
type call struct {
	method, url, token, body string
}

// A caller sends a call without pause, and tries nothing twice.
type caller struct {
	// stop returns once the last request has ended. It fails the test unless every one succeeded.
	stop func()
	// answers counts the replies by their first line. Read it after stop.
	answers map[string]int
}

// keepCalling has a new connection for each GET, as many users would, and keeps one for other methods, as a proxy would.
// Go's client would quietly repeat a GET that is lost on a kept connection.
func keepCalling(t *testing.T, c call) caller {
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: c.method == http.MethodGet}}
	answers := map[string]int{}
	var failures []string
	var sent int
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ; ; sent++ {
			select {
			case <-stopping:
				return
			default:
			}
			if answer, err := c.send(client); err != nil {
				failures = append(failures, time.Now().Format("15:04:05.000 ")+err.Error())
			} else {
				first, _, _ := strings.Cut(answer, "\n")
				answers[first]++
			}
		}
	})
	stop := sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
		client.CloseIdleConnections()
		t.Logf("%s %s: %d requests", c.method, c.url, sent)
		if len(failures) > 0 || sent == 0 {
			t.Errorf("%s %s: %d of %d requests failed:\n%s",
				c.method, c.url, len(failures), sent, strings.Join(failures[:min(len(failures), 10)], "\n"))
		}
	})
	t.Cleanup(stop)
	return caller{stop: stop, answers: answers}
}

func (c call) send(client *http.Client) (string, error) {
	request, err := http.NewRequest(c.method, c.url, strings.NewReader(c.body))
	if err != nil {
		return "", err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, answer)
	}
	return string(answer), err
}
