// Package isolate runs this program again in user, mount, network, PID, UTS and IPC namespaces of its own,
// where a kubelet can run and leave the host as it is. All that runs there ends with the program.
package isolate

// The network inside. No route leads out of it.
const (
	// NodeName is the host name.
	NodeName = "sandbox"
	// NodeIP is the address of the Bridge, which processes and Pods both reach.
	NodeIP       = "10.244.0.1"
	Bridge       = "cni0"
	PodRange     = "10.244.0.0/16"
	ServiceRange = "10.96.0.0/16"
)

// OwnFolders are empty and in memory inside.
var OwnFolders = []string{"/dev/shm", "/run", "/var/lib", "/var/log"}

var entered bool

// Inside reports whether Enter has prepared this process's namespaces.
func Inside() bool { return entered }
