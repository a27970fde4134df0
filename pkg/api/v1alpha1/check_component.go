package v1alpha1

// Check is a test that is part of a revision's verdict. It has exactly one of Job and Metric, and
// runs again when something that it depends on has changed. Without dependsOn, it depends on the other components.
type Check struct {
	// Job passes if its container exits with 0.
	Job *CheckJob `json:"job,omitempty"`
	// Metric passes if a query to the Cluster's Prometheus stays within its bounds.
	Metric *CheckMetric `json:"metric,omitempty"`
}

// CheckJob is a container that runs once, in the environment's namespace.
type CheckJob struct {
	// Image is the container's image.
	Image string `json:"image,omitempty"`
	// Command is a list of strings that replaces the image's entrypoint.
	Command Value `json:"command,omitempty"`
	// Args is a list of strings that replaces the image's arguments.
	Args Value `json:"args,omitempty"`
	// Env is a map of strings, which become environment variables.
	Env Value `json:"env,omitempty"`
	// EnvFrom lists Secrets and ConfigMaps, as a container's envFrom does.
	EnvFrom Value `json:"envFrom,omitempty"`
	// Resources has requests and limits, as a container's resources do.
	Resources Value `json:"resources,omitempty"`
	// ImagePullSecrets lists Secrets by name, as that of a Pod does.
	ImagePullSecrets Value `json:"imagePullSecrets,omitempty"`
	// ServiceAccountName is the Pod's account. Without it, the Pod has no token for the cluster.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// CheckMetric is a number that must stay within bounds. It needs Min, Max or both.
type CheckMetric struct {
	// Query is PromQL that gives one number.
	Query string `json:"query,omitempty"`
	// Min is the least number that passes.
	Min Value `json:"min,omitempty"`
	// Max is the greatest number that passes.
	Max Value `json:"max,omitempty"`
	// For is how long the answers must pass. Without it, one answer is enough.
	For Duration `json:"for,omitempty"`
}

// Prometheus is the server that a Cluster's metric checks ask.
type Prometheus struct {
	// URL is where stackbridge reaches it, without /api/v1.
	URL string `json:"url"`
	// SecretRef names a Secret in the server's namespace. Its keys are username and password or bearerToken, ca.crt, tls.crt and tls.key.
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// NamespaceLabel is the label that holds the namespace of a series. It defaults to "namespace".
	NamespaceLabel string `json:"namespaceLabel,omitempty"`
	// UnconfinedTenants may query every series, as privileged tenants may. "*" is all of them.
	// The queries of others read only the series of their environment's namespace.
	UnconfinedTenants []string `json:"unconfinedTenants,omitempty"`
}
