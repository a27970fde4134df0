package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// Prometheus is a Prometheus server.
type Prometheus struct {
	url     string
	process *proc.Process
}

// StartPrometheus starts one with the given configuration, which can name rules as the
// file rules.yaml. It ends with the sandbox.
func (s *Sandbox) StartPrometheus(ctx context.Context, config, rules string) (*Prometheus, error) {
	program, err := s.installer.Path(ctx, "prometheus")
	if err != nil {
		return nil, err
	}
	addresses, err := proc.Addresses(1)
	if err != nil {
		return nil, err
	}
	name := "prometheus" + s.nextSuffix("prometheus")
	dir := filepath.Join(s.Dir, name)
	err = errors.Join(os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(dir, "rules.yaml"), []byte(rules), 0o600))
	if err != nil {
		return nil, err
	}
	p := &Prometheus{url: "http://" + addresses[0]}
	p.process = &proc.Process{
		Args: []string{program, "--web.listen-address", addresses[0]}, Dir: dir, Log: s.LogPath(name),
		Ready: proc.Answers(http.DefaultClient, p.url+"/-/ready"),
	}
	s.onStop(p.Stop)
	return p, p.process.Start(ctx)
}

// URL is where it answers.
func (p *Prometheus) URL() string { return p.url }

// Stop ends the server.
func (p *Prometheus) Stop() { p.process.Stop(syscall.SIGKILL) }

// Query returns the labels of each series that a PromQL expression gives now.
func (p *Prometheus) Query(ctx context.Context, expression string) ([]map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url+"/api/v1/query?query="+url.QueryEscape(expression), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct {
		Error string
		Data  struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, fmt.Errorf("%s: %s", expression, reply.Error)
	}
	var series []map[string]string
	for _, result := range reply.Data.Result {
		series = append(series, result.Metric)
	}
	return series, nil
}
