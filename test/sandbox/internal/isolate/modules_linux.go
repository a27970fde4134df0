package isolate

import (
	_ "embed"
	"os"
	"strings"
)

// neededModules are those of the kernel that the node's mounts, bridge and packet filter use.
//
//go:embed modules.txt
var neededModules string

// lacksModules asks for the modules that the kernel would otherwise load by itself, which is a change of the host.
func lacksModules() []string {
	// A kernel without modules has neither list.
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	loadable, _ := os.ReadFile("/lib/modules/" + strings.TrimSpace(string(release)) + "/modules.dep")
	loaded, _ := os.ReadFile("/proc/modules")
	if missing := unloaded(string(loadable), string(loaded)); len(missing) > 0 {
		return []string{"kernel modules, which the sandbox does not load itself: modprobe -a " + strings.Join(missing, " ")}
	}
	return nil
}

func unloaded(loadable, loaded string) (missing []string) {
	for name := range strings.FieldsSeq(neededModules) {
		if strings.Contains(loadable, "/"+name+".ko") && !strings.Contains("\n"+loaded, "\n"+name+" ") {
			missing = append(missing, name)
		}
	}
	return missing
}
