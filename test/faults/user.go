package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

const retryPause = 250 * time.Millisecond

var revisionNumber = regexp.MustCompile(`revision (\d+)`)

// user is the one person who changes an environment, and keeps its history.
type user struct {
	site    *site
	cluster string
	script  script
	history history
	// revision is what the last apply was acknowledged with.
	revision string
	turn     int
	// waiting is set from a write until its verdict.
	waiting atomic.Bool
}

func (u *user) last() *write { return &u.history.Writes[len(u.history.Writes)-1] }

func (u *user) take(ctx context.Context, s step) error {
	if s.wanted == nil {
		if err := u.noteFailures(ctx); err != nil {
			return err
		}
	}
	position, err := u.site.Position(ctx)
	if err != nil {
		return err
	}
	u.history.Writes = append(u.history.Writes, write{Wanted: s.wanted, Sent: position})
	u.waiting.Store(true)
	if err := u.send(ctx, sendOptions{once: s.careless}); err != nil {
		return err
	}
	if s.hasty || !u.last().Acknowledged {
		pause(ctx, s.pause)
		return u.readBack(ctx)
	}
	return u.settle(ctx)
}

// settle sees the last write through, and repeats it only if it was never acknowledged.
func (u *user) settle(ctx context.Context) error {
	if err := u.send(ctx, sendOptions{}); err != nil {
		return err
	}
	await := u.awaitReady
	if u.last().Wanted == nil {
		await = u.awaitGone
	}
	done, err := await(ctx)
	if done {
		err = u.witness(ctx)
	}
	if done && err == nil {
		err = u.noteFailures(ctx)
	}
	if err != nil {
		return err
	}
	return u.readBack(ctx)
}

type sendOptions struct {
	// once leaves a command of unknown outcome unrepeated.
	once bool
}

func (u *user) send(ctx context.Context, options sendOptions) error {
	w, name := u.last(), u.history.Name
	input, args := "", []string{"delete", "environment", name, "--ignore-not-found"}
	if w.Wanted != nil {
		input = environmentDocument(name, u.site.name, u.cluster, len(u.history.Writes), w.Wanted)
		args = []string{"apply", "-f", "-"}
	}
	for !w.Acknowledged {
		code, stdout, stderr := u.run(ctx, input, args...)
		switch {
		case code == harness.Done:
			w.Acknowledged = true
			u.site.tally.add("Workload", args[0]+", acknowledged")
			if match := revisionNumber.FindStringSubmatch(stdout); match != nil {
				u.revision = match[1]
			}
		case code == harness.BadInput || !pause(ctx, retryPause):
			return fmt.Errorf("%s was not accepted: %s", args[0], stderr)
		default:
			u.site.tally.add("Workload", "commands of unknown outcome")
			if options.once {
				u.site.tally.add("Workload", "commands of unknown outcome, not repeated")
				return nil
			}
		}
	}
	return nil
}

func (u *user) awaitReady(ctx context.Context) (ready bool, err error) {
	for {
		code, stdout, stderr := u.run(ctx, "", "wait", u.history.Name, "--revision", u.revision, "-o", "json")
		var status harness.Status
		_ = json.Unmarshal([]byte(stdout), &status) // A wait that reached no server prints none.
		switch {
		// A wait also fails on an environment that a fault has Degraded since its verdict.
		case code == harness.Done, status.Phase == "Ready" && status.Health == "Degraded":
			return true, nil
		case status.Phase != "" && status.Phase != "Progressing":
			u.history.Failures = append(u.history.Failures,
				fmt.Sprintf("write %d ended as %s: %s", len(u.history.Writes), status.Phase, status.Message))
			return false, nil
		case !pause(ctx, retryPause):
			return false, fmt.Errorf("revision %s has no verdict:\n%s", u.revision, stderr)
		}
	}
}

func (u *user) awaitGone(ctx context.Context) (gone bool, err error) {
	var last harness.Status
	for {
		var status harness.Status
		found, err := u.get(ctx, "/status", &status)
		if err != nil {
			return false, fmt.Errorf("it has not gone: %w; the last status was %+v", err, last)
		}
		last = status
		if status.Phase != "Deleting" {
			return !found, nil
		}
		pause(ctx, retryPause)
	}
}

// witness notes where the cluster and the branch stand, just after a verdict.
func (u *user) witness(ctx context.Context) (err error) {
	v := verdict{Write: len(u.history.Writes)}
	if v.Position, err = u.site.Position(ctx); err == nil && u.history.Git {
		v.Branch, err = u.site.files(ctx, u.history.Name)
	}
	if err == nil {
		u.history.Verdicts = append(u.history.Verdicts, v)
		u.waiting.Store(false)
	}
	return err
}

// noteFailures finds those of revisions that nobody waited for.
func (u *user) noteFailures(ctx context.Context) error {
	var list struct{ Items []harness.Revision }
	_, err := u.get(ctx, "/revisions", &list)
	for _, r := range list.Items {
		failure := fmt.Sprintf("revision %d ended as %s at %s", r.Number, r.Phase, r.FinishedAt)
		if (r.Phase == "Failed" || r.Phase == "TimedOut") && !slices.Contains(u.history.Failures, failure) {
			u.history.Failures = append(u.history.Failures, failure)
		}
	}
	return err
}

func (u *user) readBack(ctx context.Context) error {
	var document struct {
		Metadata struct{ Labels map[string]string }
	}
	found, err := u.get(ctx, "", &document)
	u.last().Stored = 0
	if found {
		u.last().Stored, err = strconv.Atoi(document.Metadata.Labels["write"])
	}
	return err
}

// replica takes the two in turn, and passes over one that is known to be away, as a Service does.
func (u *user) replica() *replica {
	u.turn++
	if !u.site.replicas[u.turn%2].Serving() {
		u.turn++
	}
	return u.site.replicas[u.turn%2]
}

func (u *user) run(ctx context.Context, input string, args ...string) (code int, stdout, stderr string) {
	var out, complaints strings.Builder
	server := u.replica()
	cmd := exec.CommandContext(ctx, server.Program(), args...)
	cmd.Env = server.Environ()
	cmd.Dir = u.site.Dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &out
	cmd.Stderr = &complaints
	if err := cmd.Run(); err != nil {
		complaints.WriteString(err.Error())
	}
	return cmd.ProcessState.ExitCode(), out.String(), complaints.String()
}

// get reads a route of the environment, and tries until a server knows the answer.
func (u *user) get(ctx context.Context, route string, reply any) (found bool, err error) {
	for {
		if found, err = u.replica().get(ctx, u.history.Name+route, reply); err == nil || !pause(ctx, retryPause) {
			return found, err
		}
	}
}

func (r *replica) get(ctx context.Context, route string, reply any) (found bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL+"/api/v1/tenants/default/environments/"+route, nil)
	if err != nil {
		return false, err
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(response.Body).Decode(reply)
		return err == nil, err
	case http.StatusNotFound:
		return false, nil
	}
	return false, errors.New(response.Status)
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
