package isolate

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Guard returns an error unless it is safe to start a kubelet or containerd from this process.
// A kubelet would otherwise set the host's vm.overcommit_memory, kernel.panic and more, and runc would make cgroups.
func Guard() error {
	if !entered {
		return errors.New("the real node runs only in namespaces of its own; start the program through sandbox.Isolate")
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	if err != nil {
		return err
	}
	return allReadOnly(protected(string(mounts)))
}

// protected lists the paths through which the host could be changed, given the table of mounts.
func protected(mounts string) []string {
	paths := []string{"/proc/sys/vm", "/proc/sys/kernel", "/proc/sys/fs", "/sys"}
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line)
		path, kind := fields[1], fields[2]
		if kind == "cgroup" || kind == "cgroup2" || kind == "binfmt_misc" || strings.HasPrefix(path, "/sys/") {
			paths = append(paths, path)
		}
	}
	return paths
}

func allReadOnly(paths []string) error {
	for _, path := range paths {
		var mount unix.Statfs_t
		if err := unix.Statfs(path, &mount); err != nil {
			return fmt.Errorf("the real node does not start, because it cannot tell that %s is read-only: %w", path, err)
		}
		if mount.Flags&unix.ST_RDONLY == 0 {
			return fmt.Errorf("the real node does not start, because it could change the host through %s, which is not read-only", path)
		}
	}
	return nil
}
