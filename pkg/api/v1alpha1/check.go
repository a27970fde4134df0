package v1alpha1

// CheckReport says whether the server has all that it needs.
type CheckReport struct {
	// Result is the worst of the findings'.
	Result   CheckResult `json:"result"`
	Findings []Finding   `json:"findings"`
}

// CheckResult is the outcome of a check.
type CheckResult string

// The results.
const (
	CheckPassed CheckResult = "Passed"
	// CheckWarning is for what could be better, or is not proven yet.
	CheckWarning CheckResult = "Warning"
	CheckFailed  CheckResult = "Failed"
)

// Finding is what one check found.
type Finding struct {
	// Cluster is empty for a check of the server itself.
	Cluster string      `json:"cluster,omitempty"`
	Check   string      `json:"check"`
	Result  CheckResult `json:"result"`
	Message string      `json:"message"`
	// Remedy says what to do, unless the check has passed.
	Remedy string `json:"remedy,omitempty"`
	// Patch is YAML to paste where Remedy says.
	Patch string `json:"patch,omitempty"`
}
