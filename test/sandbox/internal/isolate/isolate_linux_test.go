package isolate

import (
	"os/user"
	"slices"
	"strings"
	"testing"
)

func TestGuardRefusesOutsideTheNamespaces(t *testing.T) {
	if err := Guard(); err == nil {
		t.Error("a kubelet could start on the host")
	}
}

func TestGuardRefusesWhatIsWritableOrUnknown(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, dir + "/absent"} {
		if err := allReadOnly([]string{path}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want an error that names %s", err, path)
		}
	}
}

func TestGuardLooksAtEveryCgroupMount(t *testing.T) {
	got := protected(`/dev/vda / ext4 rw 0 0
tmpfs /sys/fs/cgroup tmpfs rw 0 0
cgroup /sys/fs/cgroup/cpu cgroup rw,cpu 0 0
none /mnt/elsewhere cgroup2 rw 0 0
`)
	want := []string{"/proc/sys/vm", "/proc/sys/kernel", "/proc/sys/fs", "/sys", "/sys/fs/cgroup", "/sys/fs/cgroup/cpu", "/mnt/elsewhere"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUserNeedsAWholeRangeOfIDs(t *testing.T) {
	account := &user.User{Username: "dev", Uid: "1000"}
	for table, want := range map[string]bool{
		"":                                  false,
		"other:100000:65536\n":              false,
		"dev:100000:1000\n":                 false,
		"other:1:65536\ndev:100000:65536\n": true,
		"1000:100000:65536":                 true,
	} {
		if got := grantsIDs(table, account); got != want {
			t.Errorf("%q: got %t, want %t", table, got, want)
		}
	}
}

func TestOnlyModulesThatCouldBeLoadedAreLacking(t *testing.T) {
	const loadable = "kernel/drivers/net/veth.ko.zst:\nkernel/net/bridge/bridge.ko.zst: kernel/net/802/stp.ko.zst\n"
	const loaded = "bridge 421888 0 - Live 0x0\nstp 12288 1 bridge, Live 0x0\n"
	if got := unloaded(loadable, loaded); !slices.Equal(got, []string{"veth"}) {
		t.Errorf("got %q, want only veth", got)
	}
}
