package v1alpha1

// RenderedChange is what becomes of the objects that one component's chart or overlay renders, in all the environments where that is equal.
type RenderedChange struct {
	// Component is COMPONENT/APPLICATION for one application of several.
	Component string `json:"component"`
	// Action is that of the component as a whole.
	Action       Action           `json:"action"`
	Environments []EnvironmentRef `json:"environments"`
	// Namespace is that of the environment, if there is only one. With several, [OwnName] and [OwnNamespace] stand for those of each.
	Namespace string `json:"namespace,omitempty"`
	// From and To are the chart's version, or the source's revision. One is empty where the component is absent.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Problem says why the component could not be rendered. It then has no objects.
	Problem string           `json:"problem,omitempty"`
	Notes   []Note           `json:"notes,omitempty"`
	Objects []RenderedObject `json:"objects,omitempty"`
	// Record is absent if the change keeps the version.
	Record *TrackRecord `json:"record,omitempty"`
}

// What stands in a [RenderedChange] for text that is not the same each time.
const (
	OwnName      = "<environment>"
	OwnNamespace = "<namespace>"
	// Checksum stands for one in a change of several environments.
	Checksum = "<checksum>"
	// Varies stands for a value, a line or the end of a name that is another on every rendering.
	Varies = "<varies>"
)

// EnvironmentRef names an environment.
type EnvironmentRef struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
}

// RenderedObject is one object that is created, changed or deleted. Its Namespace is empty if it is the environment's own.
type RenderedObject struct {
	Object
	// Action is none for an object that is no longer rendered, but stays in the cluster.
	Action Action `json:"action"`
	// Hook has the events of a Helm hook, as in its annotation.
	Hook string `json:"hook,omitempty"`
	// Content is the whole of an object that is created, and Fields are those that differ in one that is changed.
	Content Value           `json:"content,omitempty"`
	Fields  []RenderedField `json:"fields,omitempty"`
}

// RenderedField is one value that differs. From or To is absent where the field is.
type RenderedField struct {
	// Path names a list's item by its key where it has one, as in spec.template.spec.containers[api].image.
	Path string `json:"path"`
	From Value  `json:"from,omitempty"`
	To   Value  `json:"to,omitempty"`
	// Volatile is set if the chart gives another value on every rendering.
	Volatile bool `json:"volatile,omitempty"`
	// Masked is set if something differs that From and To have masked.
	Masked bool `json:"masked,omitempty"`
	// Reordered is set for a list whose items change places. From and To then list their keys.
	Reordered bool `json:"reordered,omitempty"`
}

// Note points out something in a rendered change that a reviewer should not miss.
type Note struct {
	Reason NoteReason `json:"reason"`
	// Object is KIND/NAME, or empty for the component as a whole.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

// NoteReason is the kind of a [Note].
type NoteReason string

// The reasons, gravest first.
const (
	// NoteRefused is for an object that the API server refuses in a dry run.
	NoteRefused   NoteReason = "Refused"
	NoteImmutable NoteReason = "ImmutableField"
	NoteClaim     NoteReason = "ClaimDropped"
	NoteCRD       NoteReason = "CustomResourceDefinition"
	// NoteExists is for an object that is new to the component, and that the cluster has already.
	NoteExists  NoteReason = "AlreadyExists"
	NoteImage   NoteReason = "ImageChanged"
	NoteRestart NoteReason = "PodsRestart"
	// NoteNoRestart is for a Pod template that changes while the Pods stay as they are.
	NoteNoRestart NoteReason = "PodsStay"
	NoteHook      NoteReason = "HookRuns"
	// NoteIncomplete is for something that the diff could not know or try.
	NoteIncomplete NoteReason = "Incomplete"
)

// TrackRecord says how one version of a component has fared in the tenant's environments of its Stack.
type TrackRecord struct {
	// Ready and Failed count environments, each by the last verdict that the version had there.
	Ready  int `json:"ready"`
	Failed int `json:"failed"`
	// MedianSeconds is the time from its release until it was first Ready.
	MedianSeconds int `json:"medianSeconds,omitempty"`
}
