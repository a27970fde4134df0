package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// StoredSecrets is the Secret that holds an environment's stored secrets, where Kubernetes keeps them.
const StoredSecrets = "stackbridge-secrets"

// ArtifactLogin is the Secret with which Flux pulls an environment's artifacts from stackbridge.
const ArtifactLogin = "stackbridge-artifacts"

const (
	defaultLength  = 32
	defaultRefresh = time.Hour
	maxSecretKeys  = 100
)

var secretTypes = []string{"copyFrom", "generate", "external"}

// Secret is a Secret to make. It holds no value, and exactly one of CopyFrom, Generate, Stored, External and Registry.
type Secret struct {
	Name string `json:"name"`
	// Type is empty for a copy.
	Type corev1.SecretType `json:"type,omitempty"`

	CopyFrom *v1alpha1.SecretOrigin `json:"copyFrom,omitempty"`
	Generate map[string]Generated   `json:"generate,omitempty"`
	// Stored maps each key to one of [StoredSecrets].
	Stored   map[string]string `json:"stored,omitempty"`
	External *External         `json:"external,omitempty"`
	// Registry is the host that [ArtifactLogin] is for.
	Registry string `json:"registry,omitempty"`
	// CA is the authority that Flux trusts there.
	CA string `json:"ca,omitempty"`

	// Early is set if a source needs it, so that it comes before all sources.
	Early bool `json:"-"`
	// Reads names the environment's stored secrets that it holds, wherever those are kept.
	Reads []string `json:"-"`
}

// Generated is one random value.
type Generated struct {
	Length  int `json:"length"`
	Version int `json:"version"`
}

// External is what an ExternalSecret reads. Each value has its Key.
type External struct {
	Store   string
	Data    map[string]v1alpha1.ExternalValue
	Refresh time.Duration
}

var (
	// CheckSecretName refuses what cannot name a stored secret. A name must do as a Secret's key and as a part of a parameter's path.
	CheckSecretName = matches(`^\w[\w.-]{0,127}$`, "a name of up to 128 letters, digits, _, . and -")
	checkSecretKey  = satisfies(validation.IsConfigMapKey, "a Secret's key of letters, digits, _, . and -")
	// A store may read escapes and dot segments, with which a key would leave its prefix.
	storeKey   = regexp.MustCompile(`^[\w/.:@=+-]{1,1000}$`)
	dotSegment = regexp.MustCompile(`(^|/)\.\.?(/|$)`)

	checkStoreKey = accepts(func(key string) bool { return storeKey.MatchString(key) && !dotSegment.MatchString(key) },
		"a key of letters, digits and _/.:@=+- without . or .. as a folder")
)

func secretShape() *shape {
	s := shapeOf[v1alpha1.Secret]().checks(checks{
		"name":                checkObjectName,
		"type":                checkQualifiedName,
		"copyFrom.namespace":  checkLabel,
		"copyFrom.name":       checkObjectName,
		"generate.*.length":   between(8, 1024),
		"generate.*.version":  between(1, 1_000_000),
		"external.store":      checkObjectName,
		"external.data.*.key": checkStoreKey,
	}).require("copyFrom.namespace", "copyFrom.name")
	for _, keys := range []*shape{s.at("generate"), s.at("external.data")} {
		keys.checkKey = checkSecretKey
		keys.most = maxSecretKeys
	}
	return s
}

// secretOutputs are those that every secret component has.
func secretOutputs(_ *site, component string, body *node) *node {
	return body.with(mapping{"name": cmp.Or(body.get("name"), body.below("name", component))})
}

func (x *resolver) secret(c *Component, n *node) {
	s := &Secret{Name: cmp.Or(n.get("name").text(), c.Name), Type: corev1.SecretType(n.get("type").text())}
	c.Secret = s
	switch other, taken := x.secrets[s.Name]; {
	case taken:
		x.refuse(n.field("name"), fault.New("the components %s and %s would share the Secret %s", other, c.Name, s.Name).
			Fix("give one another name"))
	case s.Name == StoredSecrets || s.Name == ArtifactLogin || strings.HasPrefix(s.Name, "sh.helm.release."):
		x.refuse(n.field("name"), fault.New("the name %s is reserved", s.Name).Fix("choose another"))
	default:
		x.secrets[s.Name] = c.Name
	}
	if s.Type == corev1.SecretTypeServiceAccountToken {
		x.refuse(n.get("type"), fault.New("Kubernetes fills a Secret of this type itself").Fix("choose another"))
	}

	switch body := x.oneOf(n, secretTypes); {
	case body == nil || !body.sound():
	case n.get("copyFrom") != nil:
		x.forbid(n, "type", "a copy has the type of its original")
		s.CopyFrom = x.origin(body)
		return
	case n.get("generate") != nil:
		s.Generate = x.generated(body)
	default:
		x.external(s, body)
	}
	s.Type = cmp.Or(s.Type, corev1.SecretTypeOpaque)
}

func (x *resolver) origin(n *node) *v1alpha1.SecretOrigin {
	origin := &v1alpha1.SecretOrigin{}
	x.decode(n, origin)
	if !x.cluster.mayCopyFrom(x.env.Tenant, origin.Namespace) {
		x.refuse(n.get("namespace"), fault.New("the cluster %s does not let the tenant %s copy from the namespace %s",
			x.cluster.Name, x.env.Tenant, origin.Namespace).Fix("grant that in the Cluster's spec.secrets"))
	}
	return origin
}

func (x *resolver) generated(n *node) map[string]Generated {
	if len(n.keys()) == 0 {
		x.add(n, "needs a key, as in password: {}")
	}
	values := map[string]Generated{}
	for _, key := range n.keys() {
		value := Generated{Length: defaultLength, Version: 1}
		x.decode(n.get(key), &value)
		values[key] = value
	}
	return values
}

func (x *resolver) external(s *Secret, n *node) {
	e := &External{Store: n.get("store").text(), Refresh: cmp.Or(duration(n.get("refreshInterval")), defaultRefresh)}
	x.decode(n.get("data"), &e.Data)
	if len(e.Data) == 0 {
		x.add(n.field("data"), "needs a key, as in DB_PASSWORD: {}")
	}
	for key, value := range e.Data {
		value.Key = cmp.Or(value.Key, key)
		e.Data[key] = value
	}
	if e.Store == "" {
		x.stored(s, e, n.get("data"))
		return
	}
	s.External = e
	prefixes := x.cluster.keyPrefixes(x.env.Tenant, e.Store)
	if len(prefixes) == 0 {
		x.refuse(n.get("store"), fault.New("the cluster %s does not let the tenant %s read the store %s",
			x.cluster.Name, x.env.Tenant, e.Store).Fix("grant that in the Cluster's spec.secrets"))
		return
	}
	for _, name := range n.get("data").keys() {
		if key := e.Data[name].Key; !slices.ContainsFunc(prefixes, func(prefix string) bool { return below(key, prefix) }) {
			x.refuse(n.get("data", name).field("key"), fault.New("the tenant %s may read only below %s in the store %s",
				x.env.Tenant, strings.Join(prefixes, ", "), e.Store).Fix("choose another key, or widen the Cluster's spec.secrets"))
		}
	}
}

// stored points s at the environment's stored secrets, which e names.
func (x *resolver) stored(s *Secret, e *External, data *node) {
	names := map[string]string{}
	for _, key := range data.keys() {
		x.forbid(data.get(key), "property", "a stored secret is read whole")
		names[key] = e.Data[key].Key
		if err := CheckSecretName(names[key]); err != nil {
			x.refuse(data.get(key).field("key"), fault.New("%v", err).Fix("to read a path, name its store"))
		}
	}
	s.Reads = sortedSet(slices.Collect(maps.Values(names)))
	folder := x.cluster.ParameterFolder(x.env.Tenant, x.env.Name)
	if folder == "" {
		s.Stored = names
		return
	}
	for key, name := range names {
		e.Data[key] = v1alpha1.ExternalValue{Key: folder + "/" + name}
	}
	s.External = e
	e.Store = x.cluster.Spec.AWS.SecretStore
}
