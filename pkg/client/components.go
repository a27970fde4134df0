package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// workloadsPause is the time between two looks at a restart.
const workloadsPause = time.Second

// ComponentRef names a component of an environment.
type ComponentRef struct{ Tenant, Environment, Component string }

func (r ComponentRef) path(last string) []string {
	return environmentPath(r.Tenant, r.Environment, "components", r.Component, last)
}

// Logs calls each with the lines and notices of a component's containers, until they end, ctx does, or each fails.
// An entry's Error is returned, and not passed to each.
func (c *Client) Logs(ctx context.Context, ref ComponentRef, options v1alpha1.LogOptions, each func(v1alpha1.LogEntry) error) error {
	query := queryOf(map[string]any{
		"follow": options.Follow, "previous": options.Previous, "pod": options.Pod, "container": options.Container,
		"sinceSeconds": int64((options.Since + time.Second - 1) / time.Second),
	})
	if options.Tail != nil {
		query.Set("tail", strconv.Itoa(*options.Tail))
	}
	req, err := c.newRequest(ctx, request{method: http.MethodGet, path: ref.path("logs"), query: query})
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return c.unreachable(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes)) // The status will do.
		return newError(resp, body)
	}
	for entries := json.NewDecoder(resp.Body); ; {
		var e v1alpha1.LogEntry
		switch err := entries.Decode(&e); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the logs were cut off: %w", err)
		case e.Error != "":
			return errors.New(e.Error)
		}
		if err := each(e); err != nil {
			return err
		}
	}
}

// Restart has Kubernetes replace the Pods of a component's Deployments, StatefulSets and DaemonSets.
func (c *Client) Restart(ctx context.Context, ref ComponentRef, request v1alpha1.RestartRequest) (v1alpha1.Restart, error) {
	return post[v1alpha1.Restart](ctx, c, ref.path("restart"), request)
}

// SkipHooks lets a component that is being removed go without its chart's delete hooks.
func (c *Client) SkipHooks(ctx context.Context, ref ComponentRef, request v1alpha1.SkipHooksRequest) error {
	_, err := post[struct{}](ctx, c, ref.path("skip-hooks"), request)
	return err
}

// Workloads lists a component's Deployments, StatefulSets and DaemonSets as they are now.
func (c *Client) Workloads(ctx context.Context, ref ComponentRef) ([]v1alpha1.Workload, error) {
	return list[v1alpha1.Workload](ctx, c, ref.path("workloads"))
}

// WaitRestarted blocks until the workloads of a restart have rolled out, or ctx ends. It rides out the server's absence.
// progress, which may be nil, gets the workloads that are still pending whenever those change.
func (c *Client) WaitRestarted(ctx context.Context, ref ComponentRef, restart v1alpha1.Restart, progress func([]v1alpha1.Workload)) error {
	for last := []v1alpha1.Workload(nil); ; {
		workloads, err := c.Workloads(ctx, ref)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !c.transient(err):
			return err
		case err == nil:
			pending, err := pendingOf(restart, workloads)
			if err != nil || len(pending) == 0 {
				return err
			}
			if progress != nil && !slices.Equal(pending, last) {
				progress(pending)
			}
			last = pending
		}
		select {
		case <-ctx.Done():
		case <-time.After(workloadsPause):
		}
	}
}

func pendingOf(restart v1alpha1.Restart, workloads []v1alpha1.Workload) (pending []v1alpha1.Workload, err error) {
	for _, restarted := range restart.Restarted {
		switch i := slices.IndexFunc(workloads, func(w v1alpha1.Workload) bool { return w.Object == restarted }); {
		case i < 0:
			return nil, fmt.Errorf("%s was deleted during its restart", restarted)
		case workloads[i].NoRestart != "":
			return nil, fmt.Errorf("the restart cannot finish: %s %s", restarted, workloads[i].NoRestart)
		case workloads[i].Pending != "":
			pending = append(pending, workloads[i])
		}
	}
	return pending, nil
}
