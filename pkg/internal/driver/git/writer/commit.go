package writer

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// change is one environment's part in a commit.
type change struct {
	namespace string
	// of is the environment itself, and environment a copy from before the head was read.
	of *environment
	environment
	lacking branch.Files
	// tampered says how files that had landed came to differ, if they have.
	tampered string
}

// commit makes the branch hold every request made so far.
func (w *Writer) commit(ctx context.Context, credentials branch.Credentials) error {
	// Requests come first: one must never be taken for landed on a head that is older than it.
	changes := w.snapshot()
	parent, err := w.parent(ctx, credentials, changes)
	if err != nil {
		return err
	}
	files := branch.Files{}
	for i := range changes {
		changes[i].compare(parent)
		maps.Copy(files, changes[i].lacking)
	}
	shared, err := w.Layout.Shared(syncNames(parent, files))
	if err != nil {
		return err
	}
	maps.Copy(files, parent.Lacks(Files(shared)))

	head := parent
	if len(files) > 0 {
		if head, err = w.push(ctx, credentials, parent, files, message(changes, parent)); err != nil {
			return err
		}
	}
	w.last = head
	w.land(changes, parent, head)
	return nil
}

// parent returns the head to build on. With something to push, the last one is tried without
// asking, because the remote takes a push only on its head. Whatever fails, the next try asks.
func (w *Writer) parent(ctx context.Context, credentials branch.Credentials, changes []change) (branch.Head, error) {
	last := w.last
	w.last = branch.Head{}
	if last.Commit() != "" && slices.ContainsFunc(changes, func(c change) bool { return c.waiting() && len(last.Lacks(c.Files)) > 0 }) {
		return last, nil
	}
	return w.branch.Head(ctx, credentials)
}

func (w *Writer) snapshot() []change {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.submitted:
	default:
	}
	changes := make([]change, 0, len(w.environments))
	for _, namespace := range slices.Sorted(maps.Keys(w.environments)) {
		e := w.environments[namespace]
		changes = append(changes, change{namespace: namespace, of: e, environment: *e})
	}
	return changes
}

func (c *change) compare(head branch.Head) {
	c.lacking = head.Lacks(c.Files)
	switch {
	case len(c.lacking) == 0:
	case len(head.Lacks(c.landed)) > 0:
		c.tampered = "someone else changed its files on the branch"
	case c.landed == nil && c.due == 0:
		// After a restart, files that no write waits for had landed before, perhaps as another version writes them.
		c.tampered = "its files on the branch differed when the server began to watch it"
	}
}

// syncNames lists the sync folder as it will be with the files.
func syncNames(head branch.Head, files branch.Files) []string {
	names := head.List(gitlayout.SyncFolder)
	for name, file := range files {
		if folder, base := path.Split(name); folder == gitlayout.SyncFolder+"/" {
			names = slices.DeleteFunc(names, func(n string) bool { return n == base })
			if !file.Absent() {
				names = append(names, base)
			}
		}
	}
	return names
}

func (w *Writer) push(
	ctx context.Context, credentials branch.Credentials, parent branch.Head, files branch.Files, message string,
) (branch.Head, error) {
	if parent.Commit() == "" {
		if err := w.MayCreate(ctx); err != nil {
			return parent, err
		}
	}
	if err := w.MayPush(ctx); err != nil {
		return parent, err
	}
	head, err := w.branch.Push(ctx, credentials, parent, files, message)
	if err != nil {
		return parent, err
	}
	w.Log.Info("pushed", "commit", head.Commit(), "files", len(files))
	if slices.ContainsFunc(slices.Collect(maps.Keys(files)), gitlayout.Syncs) {
		if err := w.SyncChanged(ctx); err != nil {
			w.Log.Warn("cannot ask Flux to fetch; it will at its next interval", "error", err)
		}
	}
	return head, nil
}

// land notes that the head has each environment's request, and wakes them.
func (w *Writer) land(changes []change, parent, head branch.Head) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range changes {
		e, committed := c.of, len(c.lacking) > 0
		if !c.waiting() && !committed {
			continue
		}
		landed := c.Submitted
		if !c.waiting() && !e.waiting() {
			// Flux has to hear of a restoration as of any other change.
			e.Submitted++
			landed++
		}
		if committed || c.due > e.Landed {
			e.Needed = landed
			e.Committed = committed
		}
		if committed || e.Commit == "" {
			e.Commit = head.Commit()
		}
		if c.tampered != "" {
			now := time.Now().UTC().Format(time.RFC3339)
			e.Restored = fmt.Sprintf("%s; commit %.7s restored them at %s", c.tampered, head.Commit(), now)
			w.Log.Warn("undid a change to an environment's files", "namespace", c.namespace, "found", parent.Commit())
		}
		e.Landed = landed
		e.landed = c.Files
		w.Wake(c.namespace)
	}
}

// message says which environments a commit is for, at which revision, and who asked.
func message(changes []change, parent branch.Head) string {
	var titles, lines []string
	for _, c := range changes {
		if len(c.lacking) == 0 {
			continue
		}
		title := c.Verb + " " + c.Subject
		if c.tampered != "" && c.due <= c.Landed {
			title = "Restore " + c.Subject
		}
		titles = append(titles, title)
		lines = append(lines, fmt.Sprintf("%s, %s", title, c.Detail))
		if c.tampered != "" {
			lines = append(lines, "  "+c.tampered)
		}
	}
	switch {
	case len(titles) == 1:
		return titles[0] + "\n\n" + strings.TrimPrefix(strings.Join(lines, "\n"), titles[0]+", ") + "\n"
	case len(titles) > 1:
		return fmt.Sprintf("Update %d environments\n\n%s\n", len(titles), strings.Join(lines, "\n"))
	case len(parent.List(gitlayout.SyncFolder)) == 0:
		return "Set up stackbridge's folder\n"
	}
	return "Update stackbridge's sync\n"
}
