package v1alpha1

// Preview is what applying documents would do.
type Preview struct {
	Documents []AppliedDocument `json:"documents"`
	// Diffs has one for each environment that would get a revision, now or when it is resumed.
	Diffs []Diff `json:"diffs"`
	// Overrides has, for each Environment given, the overrides that stay and make it differ from its document.
	Overrides []Overridden `json:"overrides,omitempty"`
	// SetAside has, for each environment that is given or follows a Stack that is, the fields that would stay undone.
	SetAside []RolledBack `json:"setAside,omitempty"`
	// Rendered is there if it was asked for.
	Rendered []RenderedChange `json:"rendered,omitempty"`
}

// Overridden is an environment that does not run what its document says.
type Overridden struct {
	EnvironmentRef
	Fields []OverriddenField `json:"fields"`
}

// OverriddenField is an override, with the value that it hides.
type OverriddenField struct {
	Override
	// Written is absent if the document does not have the field.
	Written Value `json:"written,omitempty"`
}

// RolledBack is an environment whose documents or overrides hold a change that a rollback has undone.
type RolledBack struct {
	EnvironmentRef
	Fields []SetAside `json:"fields"`
}

// Comparison is what differs between two revisions, or two environments.
type Comparison struct {
	Diff
	// Other is the second of two environments. Their comparison lists no objects.
	Other string `json:"other,omitempty"`
	// Rendered is there if it was asked for.
	Rendered []RenderedChange `json:"rendered,omitempty"`
}

// CompareOptions say what an environment is compared with.
type CompareOptions struct {
	// From and To are revisions. Either may be 0, for the newest.
	From, To int
	// Other is another environment of the tenant, which To is then a revision of. There, 0 is the revision that runs.
	Other string
	// Waiting shows what a revision at the gate would change. To then defaults to that, and From to the active one, if there is any.
	Waiting bool
	// Rendered also renders the charts and overlays that differ.
	Rendered bool
}

// Diff is what changes in one environment.
type Diff struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
	// Problem says why the revision cannot be rendered. It then fails, and changes nothing.
	Problem string `json:"problem,omitempty"`
	// Suspended is set if nothing changes before the environment is resumed.
	Suspended bool `json:"suspended,omitempty"`
	// Losses describes what would be uninstalled, where that needs allowReplace.
	Losses []string `json:"losses,omitempty"`

	// Namespace has the changes to the namespace, its access, its limits and the requirements, each named KIND/NAME.
	Namespace  []Change `json:"namespace,omitempty"`
	Components []Change `json:"components,omitempty"`
	// Objects lists every object that is written or deleted, sources included.
	Objects []ObjectChange `json:"objects,omitempty"`
	// Unresolved lists references that have no pin yet. Their sources are shown as
	// written, and get other names once they are pinned.
	Unresolved []FloatingRef `json:"unresolved,omitempty"`
}

// Change is what becomes of one component, of one application as COMPONENT/APPLICATION, or of one object that belongs to none.
type Change struct {
	Name   string        `json:"name"`
	Action Action        `json:"action"`
	Fields []FieldChange `json:"fields,omitempty"`
	// Retained is set for a component that goes, and whose workloads stay.
	Retained bool `json:"retained,omitempty"`
}

// FieldChange is one value that differs. From or To is absent where the field is. Lists are compared whole.
type FieldChange struct {
	// Path starts with the object's kind, as in HelmRelease.spec.values.tag.
	Path string `json:"path"`
	From Value  `json:"from,omitempty"`
	To   Value  `json:"to,omitempty"`
}
