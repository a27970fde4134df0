package real_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// cgroupVariable tells the tests which cgroups the test binary was started in.
const cgroupVariable = "SANDBOX_STARTED_IN"

// runAndWatchHost runs all tests in the node's namespaces, and fails if the host differs afterwards.
// This is no Test function, because those cannot see the host, and end before the node does.
func runAndWatchHost(ctx context.Context) error {
	before := readHost()
	cgroups, _ := os.ReadFile("/proc/self/cgroup") // RunIsolated says so if this is not Linux
	if err := os.Setenv(cgroupVariable, string(cgroups)); err != nil {
		return err
	}
	err := sandbox.RunIsolated(ctx)
	if changes := before.changes(readHost()); len(changes) > 0 {
		err = errors.Join(err, fmt.Errorf("the host changed while the real node ran:\n%s", strings.Join(changes, "\n")))
	}
	return err
}

// A host holds settings by their paths.
type host map[string]string

// moving matches what can be set, but also changes by itself or belongs to interfaces that come and go.
var moving = regexp.MustCompile(`/(ns_last_pid|tainted|perf_event_max_sample_rate|hung_task_warnings|stat_refresh|tcp_fastopen_key` +
	`|tasks|cgroup\.(procs|threads)|[^/]*(usage|failcnt|pressure|peak|oom_control|reset_stats)[^/]*)$|/net/ipv[46]/(conf|neigh)/`)

// nodeFolders are those that the node's programs would make.
var nodeFolders = []string{
	"/etc/cni", "/opt/containerd", "/run/containerd", "/run/netns", "/run/xtables.lock", "/usr/libexec/kubernetes",
	"/var/lib/cni", "/var/lib/containerd", "/var/lib/kubelet", "/var/lib/volumes", "/var/log/containers", "/var/log/pods",
}

// readHost reads the kernel's settings, its modules with their parameters, and this process's cgroups and the top ones.
// What cannot be read is left out. Other cgroups are their owners' to change.
func readHost() host {
	h := host{}
	_ = filepath.WalkDir("/proc/sys", func(path string, entry fs.DirEntry, err error) error {
		if path == "/proc/sys/fs/binfmt_misc" {
			return fs.SkipDir // Looking into it can make systemd mount it. If it is mounted, it is read below.
		}
		if err == nil && !entry.IsDir() {
			h.addSetting(path)
		}
		return nil
	})
	modules, _ := filepath.Glob("/sys/module/*")
	for _, module := range modules {
		h[module] = "present"
		h.addFolder(module + "/parameters")
	}
	mounts, _ := os.ReadFile("/proc/self/mounts")
	cgroups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(mounts)) {
		fields := strings.Fields(line)
		if mount, kind := fields[1], fields[2]; strings.HasPrefix(kind, "cgroup") || kind == "binfmt_misc" {
			h[mount] = fields[3]
			h.addFolder(mount)
			for cgroup := range strings.FieldsSeq(string(cgroups)) {
				h.addFolder(filepath.Join(mount, strings.SplitN(cgroup, ":", 3)[2]))
			}
		}
	}
	for _, path := range nodeFolders {
		if _, err := os.Lstat(path); err == nil {
			h[path] = "present"
		}
	}
	return h
}

func (h host) addFolder(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() {
			h[path] = "present"
		} else {
			h.addSetting(path)
		}
	}
}

// addSetting leaves out what nobody can write to, which is a counter or a fact.
func (h host) addSetting(path string) {
	if info, err := os.Stat(path); err != nil || info.Mode()&0o600 != 0o600 || moving.MatchString(path) {
		return
	}
	if value, err := os.ReadFile(path); err == nil {
		h[path] = string(value)
	}
}

func (h host) changes(after host) (changes []string) {
	all := maps.Clone(h)
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if h[path] != after[path] {
			changes = append(changes, fmt.Sprintf("%s was %q, and is %q", path, h[path], after[path]))
		}
	}
	return changes
}

func TestWatchOfTheHostSeesWhatAKubeletWouldChange(t *testing.T) {
	t.Parallel()
	seen := readHost()
	for _, path := range []string{"/proc/sys/vm/overcommit_memory", "/proc/sys/kernel/panic", "/var/lib/kubelet"} {
		if seen[path] == "" {
			t.Errorf("%s is not watched", path)
		}
	}
	changes := host{"/same": "1", "/changed": "0", "/gone": "1"}.changes(host{"/same": "1", "/changed": "1", "/new": "1"})
	if len(changes) != 3 {
		t.Errorf("got %q, want the changed, the gone and the new", changes)
	}
}

func TestNoSettingOrCgroupOfTheHostCanBeWrittenFromInside(t *testing.T) {
	t.Parallel()
	for path := range readHost() {
		own := strings.HasPrefix(path, "/proc/sys/net/") || slices.Contains(nodeFolders, path)
		if !own && unix.Access(path, unix.W_OK) == nil {
			t.Errorf("%s can be written", path)
		}
	}
}

func TestNoProcessLeavesItsCgroup(t *testing.T) {
	env := parallelEnv(t)
	env.Kubectl("create", "namespace", env.Name)
	// With limits, a Pod would have cgroups of its own on any other node.
	env.Feed(`{apiVersion: v1, kind: Pod, metadata: {name: limited}, spec: {containers: [{name: main, image: "example.com/app:v1",
  resources: {limits: {cpu: 10m, memory: 64Mi}}}]}}`, "kubectl", "create", "--namespace", env.Name, "-f", "-").Exits(0)
	env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/limited")

	files, err := filepath.Glob("/proc/[0-9]*/cgroup")
	harness.Check(t, err)
	seen := map[string]bool{}
	for _, file := range files {
		cgroups, cgroupErr := os.ReadFile(file)
		// This is empty for a process that is ending, and that shows the top cgroup by then.
		command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
		if cgroupErr != nil || len(command) == 0 {
			continue
		}
		program, _, _ := strings.Cut(string(command), "\x00")
		seen[filepath.Base(program)] = true
		if want := os.Getenv(cgroupVariable); string(cgroups) != want {
			t.Errorf("%s is in the cgroups\n%s, and not in\n%s", program, cgroups, want)
		}
	}
	for _, program := range []string{"kubelet", "containerd", "containerd-shim-runc-v2", "pause", "httpd", "source-controller"} {
		if !seen[program] {
			t.Errorf("no %s is among the processes %v", program, slices.Sorted(maps.Keys(seen)))
		}
	}
}

func TestPrivilegedPodIsRefused(t *testing.T) {
	env := parallelEnv(t)
	env.Start("kubectl", "run", "privileged", "--namespace=default", "--image=example.com/app:v1", "--privileged", "--dry-run=server").
		Exits(1).Says("disallowed by cluster policy")
}
