package v1alpha1

// RestartRequest asks for new Pods for a component.
type RestartRequest struct {
	// Reason goes into the event.
	Reason string `json:"reason,omitempty"`
	// DryRun gives the reply, and restarts nothing.
	DryRun bool `json:"dryRun,omitempty"`
}

// Restart says what a restart has done.
type Restart struct {
	Restarted []Object `json:"restarted"`
	// Skipped are the component's other workloads.
	Skipped []Workload `json:"skipped,omitempty"`
}

// Workload is a Deployment, a StatefulSet or a DaemonSet of a component.
type Workload struct {
	Object
	// NoRestart says why a restart leaves it out. It is empty if it does not.
	NoRestart string `json:"noRestart,omitempty"`
	// Pending says what it lacks. It is empty once it has rolled out.
	Pending string `json:"pending,omitempty"`
}

// SkipHooksRequest asks to uninstall a component that is being removed without its chart's hooks.
type SkipHooksRequest struct {
	// Reason goes into the event log.
	Reason string `json:"reason,omitempty"`
}
