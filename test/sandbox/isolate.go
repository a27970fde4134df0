package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/isolate"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// Isolated reports whether Isolate started this process, and if so prepares its namespaces for [Options.RealNode].
// Call it once, before anything else.
func Isolated(ctx context.Context) (bool, error) { return isolate.Enter(ctx) }

// Isolate prepares this program to run again, with the same arguments and output, in the namespaces that the real node needs.
// Nothing can be downloaded from there, so it installs the sandbox's programs first. An error says all that the host lacks.
// The caller keeps its thread until the command has ended, as [RunIsolated] does.
func Isolate(ctx context.Context, progress io.Writer) (*exec.Cmd, error) {
	if lacks := hostLacks(ctx); len(lacks) > 0 {
		return nil, fmt.Errorf("this host cannot run the real node. It lacks:\n  - %s", strings.Join(lacks, "\n  - "))
	}
	if err := download(ctx, tools.Installer{Progress: progress}); err != nil {
		return nil, err
	}
	init, initErr := tools.System("catatonit")
	cache, cacheErr := tools.CacheDir()
	if err := errors.Join(initErr, cacheErr); err != nil {
		return nil, err
	}
	cmd, err := isolate.Command(ctx, init)
	if err != nil {
		return nil, err
	}
	// Every user is root inside, whose cache is elsewhere.
	cmd.Env = append(cmd.Env, "SANDBOX_CACHE="+cache, "PATH="+tools.SystemPath())
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd, nil
}

// RunIsolated runs the command of Isolate to its end.
func RunIsolated(ctx context.Context) error {
	cmd, err := Isolate(ctx, os.Stderr)
	if err != nil {
		return err
	}
	defer proc.Tie(cmd)()
	return cmd.Run()
}

func hostLacks(ctx context.Context) []string {
	lacks := isolate.Lacks(ctx)
	if runtime.GOOS != "linux" {
		return lacks
	}
	// What cannot be found fails later, with its own error.
	cache, _ := tools.CacheDir()
	checkout, _ := tools.Checkout()
	for what, dir := range map[string]string{"SANDBOX_CACHE": cache, "TMPDIR": os.TempDir(), "checkout": checkout} {
		for _, own := range isolate.OwnFolders {
			if strings.HasPrefix(dir+"/", own+"/") {
				lacks = append(lacks, fmt.Sprintf("a %s that is not below %s, because the node has its own %[2]s", what, own))
			}
		}
	}
	return append(tools.SystemLacks(), lacks...)
}

func download(ctx context.Context, installer tools.Installer) error {
	for _, program := range slices.Concat(tools.Programs, tools.NodePrograms) {
		if _, err := installer.Path(ctx, program); err != nil {
			return err
		}
	}
	root, err := tools.Checkout()
	if err != nil {
		return err
	}
	// This fetches the modules that building stackbridge and the shop needs.
	_, err = proc.Output(exec.CommandContext(ctx, "go", "-C", root, "list", "-deps", "./cmd/...", "./tools/...", "./examples/..."))
	return err
}
