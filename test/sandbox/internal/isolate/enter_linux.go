package isolate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// Enter reports whether Command started this process, and if so gives the namespaces their mounts and their network.
func Enter(ctx context.Context) (bool, error) {
	outside := strings.Fields(os.Getenv(outsideVariable))
	if len(outside) == 0 {
		return false, nil
	}
	own, err := namespaces()
	if err != nil {
		return false, err
	}
	shared := slices.ContainsFunc(own, func(id string) bool { return slices.Contains(outside, id) })
	if shared || len(outside) != len(own) || os.Getppid() != 1 {
		return false, fmt.Errorf("%s is set, but this process has no namespaces of its own; unset it", outsideVariable)
	}
	for _, step := range []func() error{protectHost, makeFolders, useClusterDNS, setVariables} {
		if err := step(); err != nil {
			return false, fmt.Errorf("preparing the real node's namespaces: %w", err)
		}
	}
	if err := makeNetwork(ctx); err != nil {
		return false, fmt.Errorf("preparing the real node's network: %w", err)
	}
	proc.Host = NodeIP
	entered = true
	return true, nil
}

// protectHost makes the kernel's settings and the cgroups read-only. A user namespace does not: root is still their owner.
func protectHost() error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE); err != nil {
		return err
	}
	if err := mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC); err != nil {
		return err
	}
	for _, path := range []string{"/proc/sys", "/proc/sys/net"} {
		if err := mount(path, path, "", unix.MS_BIND); err != nil {
			return err
		}
	}
	// /proc/sys/net stays writable, and shows only the settings of this network namespace.
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	return os.NewSyscallError("making /proc/sys and /sys read-only, which needs Linux 5.12", errors.Join(
		unix.MountSetattr(unix.AT_FDCWD, "/proc/sys", 0, readOnly), unix.MountSetattr(unix.AT_FDCWD, "/sys", unix.AT_RECURSIVE, readOnly)))
}

// makeFolders keeps in memory all that the node writes, so that no file outlasts it.
func makeFolders() error {
	for _, path := range OwnFolders {
		if err := mount("tmpfs", path, "tmpfs", 0); err != nil {
			return err
		}
	}
	// The kubelet's mounts must reach containers. They cannot reach the host, from which protectHost has cut them off.
	return mount("", "/", "", unix.MS_REC|unix.MS_SHARED)
}

// useClusterDNS lets processes, too, find Services by name.
func useClusterDNS() error {
	const path = "/etc/resolv.conf"
	own := "/run/resolv.conf"
	// systemd makes it a link into /run, which is empty now.
	target, _ := os.Readlink(path)
	if target != "" && !filepath.IsAbs(target) {
		target = filepath.Join("/etc", target)
	}
	if strings.HasPrefix(target, "/run/") {
		own = target
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o755), os.WriteFile(own, []byte("nameserver "+NodeIP+"\n"), 0o644)); err != nil {
		return err
	}
	return mount(own, path, "", unix.MS_BIND)
}

func setVariables() error {
	// No proxy can be reached, and Go leaves one out only for loopback.
	return errors.Join(os.Unsetenv(outsideVariable), os.Setenv("TMPDIR", "/run"), os.Setenv("NO_PROXY", "*"), os.Setenv("no_proxy", "*"))
}

func makeNetwork(ctx context.Context) error {
	_, bits, _ := strings.Cut(PodRange, "/")
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	// A bridge without an address of its own takes that of a port, and changes it as Pods come and go.
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`link set lo up
link add %[1]s address 02:00:00:00:00:01 type bridge
address add %[2]s/%[3]s dev %[1]s
link set %[1]s up
route add %[4]s dev %[1]s
`, Bridge, NodeIP, bits, ServiceRange))
	if _, err := proc.Output(cmd); err != nil {
		return err
	}
	if err := rejectUnknownServices(ctx); err != nil {
		return err
	}
	return errors.Join(unix.Sethostname([]byte(NodeName)), os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
}

// rejectUnknownServices refuses what kube-proxy has no rule for yet. Connection tracking would otherwise remember such a call
// for two minutes, and send a later one from the same port nowhere too.
func rejectUnknownServices(ctx context.Context) error {
	for _, chain := range []string{"OUTPUT", "FORWARD"} {
		reject := exec.CommandContext(ctx, "iptables", "--append", chain, "--destination", ServiceRange, "--jump", "REJECT")
		if _, err := proc.Output(reject); err != nil {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr) error {
	return os.NewSyscallError("mounting "+target, unix.Mount(source, target, kind, flags, ""))
}
