package isolate

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// outsideVariable names the namespaces that the program was started from.
const outsideVariable = "SANDBOX_OUTSIDE"

// idCount covers the users that images name, up to nobody.
const idCount = 65536

// Command prepares this program, with its arguments, to run in new namespaces. It must call Enter first there.
// init is catatonit, which reaps what containerd leaves behind. The caller keeps its thread until the command has ended.
func Command(ctx context.Context, init string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	outside, err := namespaces()
	if err != nil {
		return nil, err
	}
	cmd := inNamespaces(ctx, slices.Concat([]string{init, "--", self}, os.Args[1:]))
	cmd.Env = append(os.Environ(), outsideVariable+"="+strings.Join(outside, " "))
	return cmd, nil
}

func inNamespaces(ctx context.Context, args []string) *exec.Cmd {
	// Without a session of its own, catatonit would take the terminal.
	attributes := &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		ids := []syscall.SysProcIDMap{{Size: idCount}}
		attributes.UidMappings = ids
		attributes.GidMappings = ids
		attributes.GidMappingsEnableSetgroups = true
		attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC
	} else {
		// Only newuidmap, which unshare calls, may map a user's subordinate ids.
		args = append(strings.Fields("unshare --map-root-user --map-auto --mount --net --pid --uts --ipc --kill-child"), args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.SysProcAttr = attributes
	return cmd
}

// namespaces identifies those of this process.
func namespaces() (ids []string, err error) {
	for _, kind := range []string{"user", "mnt", "net", "pid", "uts", "ipc"} {
		id, err := os.Readlink("/proc/self/ns/" + kind)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}
