package v1alpha1

import "time"

// LogOptions pick what is read of a component's logs.
type LogOptions struct {
	// Follow goes on with new lines, Pods and restarts.
	Follow bool
	// Previous reads each container's run before its last restart. It does not go with Follow.
	Previous bool
	// Since, unless zero, leaves out older lines. It counts in whole seconds.
	Since time.Duration
	// Tail, unless nil, is the number of last lines to read of each container.
	Tail *int
	// Pod and Container, unless empty, pick by name.
	Pod, Container string
}

// LogEntry is a line of a container's log, unless it has a Notice or an Error.
type LogEntry struct {
	Time      time.Time `json:"time,omitzero"`
	Pod       string    `json:"pod,omitempty"`
	Container string    `json:"container,omitempty"`
	// Text has no secret that the server knows of, and no control character but the tab.
	Text string `json:"text,omitempty"`
	// Notice says what is not shown, and why.
	Notice string `json:"notice,omitempty"`
	// Error is only in the last entry. It says why the logs are not all that was asked for.
	Error string `json:"error,omitempty"`
}

// Source gives POD/CONTAINER, or as much of that as the entry has.
func (e LogEntry) Source() string {
	if e.Container == "" {
		return e.Pod
	}
	return e.Pod + "/" + e.Container
}
