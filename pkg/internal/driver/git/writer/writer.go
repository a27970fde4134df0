// Package writer keeps a Cluster's branch equal to what its environments submit.
//
// There is one Writer for a branch. It compares the requests with the head, and commits the
// difference. So a lost race, a crash and someone else's change all have the same cure.
package writer

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// Options tie a Writer to its surroundings.
type Options struct {
	Layout      gitlayout.Layout
	Credentials func(context.Context) (branch.Credentials, error)
	// MayPush is asked before each push, and MayCreate before one that creates the branch.
	MayPush, MayCreate func(context.Context) error
	// SyncChanged is called after a commit to the files that the cluster's own GitRepository serves.
	SyncChanged func(context.Context) error
	// Wake is called with each environment whose Progress has changed.
	Wake func(namespace string)
	Log  *slog.Logger
}

// Request is what one environment wants on the branch.
type Request struct {
	Tenant string
	Files  branch.Files
	// Due is set if a write waits for these files, even if they are as before.
	Due bool
	// Writing is set while any write is under way, and Finished once no more are to follow.
	Writing, Finished bool
	// Expecting is set while Flux works on other releases of its own, so that the next request may be a moment away.
	Expecting bool
	// Verb, Subject and Detail are for the commit's message.
	Verb, Subject, Detail string
	// Revision identifies the environment's revision. A new one clears Progress.Restored.
	Revision string
}

// Progress says how far an environment's requests, which are numbered from 1, have come.
type Progress struct {
	// Submitted is the newest, and Landed the newest that the branch is known to have.
	Submitted, Landed int
	// Needed is the newest that has landed and that Flux has to apply. Committed is set if that took a commit.
	Needed    int
	Committed bool
	// Commit holds the files that have landed.
	Commit string
	// Err is why the newest has not landed.
	Err error
	// Restored describes the last change by someone else that was undone.
	Restored string
}

type environment struct {
	Request
	Progress
	// due is the newest request that a write waits for.
	due int
	// submittedAt is the time of the newest request, and writingAt when a write was last under way.
	submittedAt, writingAt time.Time
	// landed are the files of the request numbered Landed.
	landed branch.Files
}

func (e *environment) waiting() bool { return e.Landed < e.Submitted }

// Writer commits requests while it is run.
type Writer struct {
	Options
	branch    *branch.Branch
	submitted wake.Signal
	// last is the head as the last commit left it, if that succeeded.
	last branch.Head

	mu           sync.Mutex
	environments map[string]*environment
	err          error
}

// New returns a Writer.
func New(options Options) *Writer {
	git := options.Layout.Git
	return &Writer{
		Options: options, branch: branch.New(git.URL, git.Branch, git.Path),
		submitted: wake.NewSignal(), environments: map[string]*environment{},
	}
}

// Submit replaces what the environment in a namespace wants. It does not wait.
func (w *Writer) Submit(namespace string, request Request) Progress {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := w.environments[namespace]
	if e == nil {
		e = &environment{}
		w.environments[namespace] = e
	}
	if request.Revision != e.Revision {
		e.Restored = ""
	}
	if request.Due || !request.Files.Equal(e.Files) {
		e.Submitted++
		if request.Due {
			e.due = e.Submitted
		}
		e.submittedAt = time.Now()
		w.submitted.Send()
	}
	e.Request = request
	if request.Writing {
		e.writingAt = time.Now()
	}
	progress := e.Progress
	if e.waiting() {
		progress.Err = w.err
	}
	return progress
}

// Drop forgets an environment, and leaves its files as they are.
func (w *Writer) Drop(namespace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.environments, namespace)
}

// Err is why the branch could not be written at the last attempt.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Files prepares a layout's files for a Request.
func Files(files gitlayout.Files) branch.Files {
	prepared := make(branch.Files, len(files))
	for name, content := range files {
		prepared[name] = branch.File{}
		if content != nil {
			prepared[name] = branch.NewFile(content)
		}
	}
	return prepared
}
