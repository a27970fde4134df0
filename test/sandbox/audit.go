package sandbox

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const writeVerbs = "create, update, patch, delete, deletecollection"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: [` + serverUser + `]
    verbs: [` + writeVerbs + `]
`

const fullAuditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - level: Metadata
`

// Write is one request by the user "stackbridge" to change the cluster, whether or not it did.
type Write struct {
	Time        time.Time // when the API server received it
	Verb        string    // create, update, patch, delete or deletecollection
	Resource    string    // such as helmreleases
	Subresource string
	Namespace   string // of a Namespace, its own name
	Name        string
	DryRun      bool
	Code        int // HTTP status
}

func (w Write) String() string {
	return fmt.Sprintf("%s %s %s/%s: %d", w.Verb, w.Resource, w.Namespace, w.Name, w.Code)
}

// Request is one request to the API server, by anyone.
type Request struct {
	Time time.Time // when the API server received it
	// Program is the first word of its user agent, such as helm-controller.
	Program string
	// ByServer is set for those of the user "stackbridge".
	ByServer bool
	// Namespace is that of the ServiceAccount that it impersonates, or else of its object, or empty.
	Namespace string
	Name      string
}

// auditEvent is one line of the audit log.
type auditEvent struct {
	Verb, RequestURI, UserAgent string
	RequestReceivedTimestamp    time.Time
	User, ImpersonatedUser      struct{ Username string }
	ObjectRef                   struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus              struct{ Code int }
}

// Writes reads the audit log, oldest first. All servers of a sandbox are the same
// user, so parallel tests pick their own writes by namespace.
func (c *ControlPlane) Writes() (writes []Write, err error) {
	_, err = readAudit(c.auditLog(), 0, func(event auditEvent) {
		if event.User.Username != serverUser || !slices.Contains(strings.Split(writeVerbs, ", "), event.Verb) {
			return
		}
		object := event.ObjectRef
		writes = append(writes, Write{
			Time: event.RequestReceivedTimestamp, Verb: event.Verb, Code: event.ResponseStatus.Code,
			Resource: object.Resource, Subresource: object.Subresource, Namespace: object.Namespace, Name: object.Name,
			DryRun: strings.Contains(event.RequestURI, "dryRun="),
		})
	})
	return writes, err
}

// RequestLog follows the audit log, and reads each line once.
type RequestLog struct {
	path string

	mu       sync.Mutex
	offset   int64
	requests []Request
}

// AuditAll restarts the cluster so that it logs every request when that ends, which costs some CPU.
func (c *ControlPlane) AuditAll(ctx context.Context) (*RequestLog, error) {
	if err := os.WriteFile(filepath.Join(c.dir, "audit-policy.yaml"), []byte(fullAuditPolicy), 0o600); err != nil {
		return nil, err
	}
	c.Halt()
	return &RequestLog{path: c.auditLog()}, c.Resume(ctx)
}

// Between lists the requests that were received between two times, and have ended.
func (l *RequestLog) Between(from, to time.Time) (requests []Request, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offset, err = readAudit(l.path, l.offset, func(event auditEvent) { l.requests = append(l.requests, event.request()) })
	for _, request := range l.requests {
		if !request.Time.Before(from) && !request.Time.After(to) {
			requests = append(requests, request)
		}
	}
	return requests, err
}

func (e auditEvent) request() Request {
	r := Request{
		Time:      e.RequestReceivedTimestamp,
		ByServer:  e.User.Username == serverUser,
		Namespace: e.ObjectRef.Namespace,
		Name:      e.ObjectRef.Name,
	}
	r.Program, _, _ = strings.Cut(e.UserAgent, "/")
	if account, ok := strings.CutPrefix(e.ImpersonatedUser.Username, "system:serviceaccount:"); ok {
		r.Namespace, _, _ = strings.Cut(account, ":")
	}
	return r
}

// readAudit visits the events from an offset on, and returns the offset of the next.
func readAudit(path string, offset int64, visit func(auditEvent)) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return offset, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64-offset))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil // the rest is still being written
		}
		var event auditEvent
		if err == nil {
			err = json.Unmarshal(line, &event)
		}
		if err != nil {
			return offset, fmt.Errorf("%s: %w", path, err)
		}
		if event.ObjectRef.Resource == "namespaces" {
			event.ObjectRef.Namespace = event.ObjectRef.Name
		}
		visit(event)
		offset += int64(len(line))
	}
}

func (c *ControlPlane) auditLog() string { return c.sandbox.LogPath("audit" + c.suffix) }
