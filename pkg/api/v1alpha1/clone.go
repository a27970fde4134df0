package v1alpha1

// LabelClonedFrom marks a clone with the name of its original. Only an environment that has it is
// overwritten by a further clone, and a [Selection] skips it unless its selector names this label.
const LabelClonedFrom = "stackbridge.dev/cloned-from"

// CloneRequest makes an environment a copy of another, or brings such a copy up to date.
// Nothing of an earlier request is remembered.
type CloneRequest struct {
	// From names an environment of the same tenant.
	From string `json:"from"`
	// Parameters replace From's, and are read like those of a [SetRequest].
	Parameters map[string]Value `json:"parameters,omitempty"`
	// TTL is the copy's. From's own is never copied.
	TTL Duration `json:"ttl,omitempty"`
	// Only names the components to deploy. If there are any, the others are borrowed from From.
	Only []string `json:"only,omitempty"`
	// CopySecrets names the borrowed secret components of which the clone gets a copy.
	CopySecrets []string `json:"copySecrets,omitempty"`
	// AllowHosts names hosts of From that the clone may claim too, or is wrongly thought to.
	AllowHosts []string `json:"allowHosts,omitempty"`
	// AllowReplace permits changes that uninstall a component.
	AllowReplace bool `json:"allowReplace,omitempty"`
	// DryRun gives the result, and stores nothing.
	DryRun bool `json:"dryRun,omitempty"`
}
