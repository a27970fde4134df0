// Package branch commits files to one folder of one branch of a remote Git repository.
//
// It has no clone and no history: it knows the trees of the branch's head, and
// reads them again when someone else has moved it. A push names the head that
// it builds on, so the remote refuses it if there is a newer one. Nothing is ever forced.
package branch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
)

// ErrMoved is returned for a commit whose parent is no longer the branch's head.
var ErrMoved = errors.New("the branch has moved")

// Branch is a folder on a branch. It is not safe for concurrent use.
type Branch struct {
	url, name, folder string
	head              Head
}

// Head is the state of the branch at one commit. The zero Head is a branch that does not exist.
type Head struct {
	commit plumbing.Hash
	root   tree
	folder string
}

// New returns a Branch. folder is a clean, relative path.
func New(url, name, folder string) *Branch { return &Branch{url: url, name: name, folder: folder} }

// Commit is the head's hash, or empty if the branch does not exist.
func (h Head) Commit() string {
	if h.commit.IsZero() {
		return ""
	}
	return h.commit.String()
}

// Head returns the branch's present head. It fails if the credentials may not
// push, or if the folder holds a link, through which Flux could be led elsewhere.
func (b *Branch) Head(ctx context.Context, credentials Credentials) (Head, error) {
	r, err := b.remote(credentials)
	if err != nil {
		return Head{}, err
	}
	commit, err := r.tip(ctx)
	if err != nil {
		return Head{}, err
	}
	switch commit {
	case plumbing.ZeroHash:
		b.head = Head{folder: b.folder}
	case b.head.commit:
	default:
		objects := memory.NewStorage()
		if commit, err = r.fetch(ctx, objects); err != nil {
			return Head{}, err
		}
		root, err := readCommit(objects, commit, b.folder)
		if err != nil {
			return Head{}, err
		}
		b.head = Head{commit, root, b.folder}
	}
	return b.head, b.head.root.check(b.folder)
}

// Push commits files on top of parent, and returns the new head.
func (b *Branch) Push(ctx context.Context, credentials Credentials, parent Head, files Files, message string) (Head, error) {
	objects := memory.NewStorage()
	root, err := parent.root.with(files.under(b.folder), objects)
	if err != nil {
		return Head{}, err
	}
	author := object.Signature{Name: "stackbridge", Email: "noreply@stackbridge.dev", When: time.Now().UTC()}
	commit := &object.Commit{Author: author, Committer: author, Message: message}
	if commit.TreeHash, err = root.store(objects); err != nil {
		return Head{}, err
	}
	if !parent.commit.IsZero() {
		commit.ParentHashes = []plumbing.Hash{parent.commit}
	}
	hash, err := store(objects, commit)
	if err != nil {
		return Head{}, err
	}

	r, err := b.remote(credentials)
	if err != nil {
		return Head{}, err
	}
	if err := r.push(ctx, parent.commit, hash, objects); errors.Is(err, ErrMoved) {
		return Head{}, err
	} else if err != nil {
		// Servers word a lost race in many ways, but the head tells.
		if tip, tipErr := r.tip(ctx); tipErr == nil && tip != parent.commit {
			return Head{}, ErrMoved
		}
		return Head{}, fmt.Errorf("pushing: %w", err)
	}
	b.head = Head{hash, root, b.folder}
	return b.head, nil
}
