package isolate

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// Lacks says what this user needs to make and use the namespaces on this host, and how to get it.
func Lacks(ctx context.Context) []string { return append(lacksNamespaces(ctx), lacksModules()...) }

func lacksNamespaces(ctx context.Context) []string {
	if os.Geteuid() != 0 {
		if lacks := lacksAsUser(); len(lacks) > 0 {
			return lacks
		}
	}
	if _, err := proc.Output(inNamespaces(ctx, []string{"mount", "--no-mtab", "-t", "proc", "proc", "/proc"})); err != nil {
		return []string{fmt.Sprintf("user namespaces that may mount (%s). Set the sysctl user.max_user_namespaces above 0, "+
			"and on Ubuntu kernel.apparmor_restrict_unprivileged_userns to 0. A container must be privileged",
			strings.TrimSpace(err.Error()))}
	}
	return nil
}

func lacksAsUser() (lacks []string) {
	account, err := user.Current()
	if err != nil {
		return []string{fmt.Sprintf("a user with a name (%v); or run as root", err)}
	}
	if _, err := exec.LookPath("newuidmap"); err != nil {
		lacks = append(lacks, "the program newuidmap: apt-get install uidmap; or run as root")
	}
	for _, file := range []string{"/etc/subuid", "/etc/subgid"} {
		table, _ := os.ReadFile(file) // a missing file grants none
		if !grantsIDs(string(table), account) {
			lacks = append(lacks, fmt.Sprintf("%d subordinate ids for %s in %s: "+
				"usermod --add-subuids 100000-165535 --add-subgids 100000-165535 %[2]s; or run as root", idCount, account.Username, file))
		}
	}
	return lacks
}

// grantsIDs looks at the user's first range, which is the one that unshare maps.
func grantsIDs(table string, account *user.User) bool {
	for line := range strings.Lines(table) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) == 3 && (fields[0] == account.Username || fields[0] == account.Uid) {
			count, _ := strconv.Atoi(fields[2])
			return count >= idCount
		}
	}
	return false
}
