package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Repo is a Git repository on disk.
type Repo struct {
	Dir string
	env *Env
}

// Git runs git there, without the user's configuration, and returns its output. It must succeed.
func (r Repo) Git(args ...string) string {
	r.env.tb.Helper()
	output, err := r.try(args...)
	Check(r.env.tb, err)
	return strings.TrimSpace(output)
}

func (r Repo) try(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(r.env.tb.Context(), "git",
		append([]string{"-c", "user.name=Person", "-c", "user.email=person@example.com"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Stderr = &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.env.rig.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(output), nil
}

// Write puts a file into a working copy.
func (r Repo) Write(name, content string) {
	r.env.tb.Helper()
	file := filepath.Join(r.Dir, name)
	Check(r.env.tb, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)))
}
