package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// releasedCommit is the last release, from which users upgrade.
const releasedCommit = "0301b7186a6dc55c8fe2f19612a407e79f89eb2a"

// Release builds the last release's stackbridge from the checkout's history if need be, and returns its path.
func (in Installer) Release(ctx context.Context) (string, error) {
	const short = 12
	dir, err := in.ensure(ctx, "stackbridge-"+releasedCommit[:short], "the last release of stackbridge", func(dir string) error {
		source, err := os.MkdirTemp("", "stackbridge-release-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(source) }()
		if err := extract(ctx, releasedCommit, source); err != nil {
			return err
		}
		return GoInstall(ctx, source, "./cmd/stackbridge", dir)
	})
	return filepath.Join(dir, "stackbridge"), err
}

// extract writes the files of one of the checkout's commits into dir.
func extract(ctx context.Context, commit, dir string) error {
	root, err := Checkout()
	if err != nil {
		return err
	}
	archive := filepath.Join(dir, "source.tar")
	if _, err := proc.Output(exec.CommandContext(ctx, "git", "-C", root, "archive", "--output", archive, commit)); err != nil {
		return fmt.Errorf("commit %s is not in this checkout's history; fetch it, as with git fetch --unshallow: %w", commit, err)
	}
	_, err = proc.Output(exec.CommandContext(ctx, "tar", "-xf", archive, "-C", dir))
	return err
}
