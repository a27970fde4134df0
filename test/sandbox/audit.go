package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: [` + serverUser + `]
    verbs: [create, update, patch, delete, deletecollection]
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

// Writes reads the audit log, oldest first. All servers of a sandbox are the same
// user, so parallel tests pick their own writes by namespace.
func (c *ControlPlane) Writes() ([]Write, error) {
	log, err := os.ReadFile(c.auditLog())
	if err != nil {
		return nil, err
	}
	var writes []Write
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var event struct {
			Verb, RequestURI         string
			RequestReceivedTimestamp time.Time
			ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
			ResponseStatus           struct{ Code int }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("%s: %w", c.auditLog(), err)
		}
		object := event.ObjectRef
		if object.Resource == "namespaces" {
			object.Namespace = object.Name
		}
		writes = append(writes, Write{
			Time: event.RequestReceivedTimestamp, Verb: event.Verb, Code: event.ResponseStatus.Code,
			Resource: object.Resource, Subresource: object.Subresource, Namespace: object.Namespace, Name: object.Name,
			DryRun: strings.Contains(event.RequestURI, "dryRun="),
		})
	}
	return writes, nil
}

func (c *ControlPlane) auditLog() string { return c.sandbox.LogPath("audit" + c.suffix) }
