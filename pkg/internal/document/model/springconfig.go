package model

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	defaultPoll = time.Minute
	leastPoll   = time.Second
)

// SpringConfig is a list of applications whose objects a config server has.
type SpringConfig struct {
	Query ConfigQuery
	// Kustomization is as in [Kustomize], and holds for each application.
	Kustomization kustomizev1.KustomizationSpec
}

// ConfigQuery is what to ask a config server, and how. It has its defaults, except for Keys. Its JSON form is stored.
type ConfigQuery struct {
	// Server has a scheme, and no slash at its end.
	Server string `json:"server"`
	v1alpha1.ConfigRef
	// Namespace is where the objects go.
	Namespace string `json:"namespace"`
	// Interval is zero for once.
	Interval metav1.Duration `json:"interval"`

	// SecretRef and TrustStore name Secrets in the environment's namespace.
	SecretRef  string              `json:"secretRef,omitempty"`
	TrustStore string              `json:"trustStore,omitempty"`
	Keys       v1alpha1.SpringKeys `json:"keys,omitzero"`
	Insecure   bool                `json:"insecure,omitempty"`
	// NotSecret has the keys of spec.notSecret, with commas between them.
	NotSecret string `json:"notSecret,omitempty"`
}

// Ref is the floating reference whose pin is an answer's digest.
func (q ConfigQuery) Ref() v1alpha1.FloatingRef {
	return v1alpha1.FloatingRef{URL: q.Server, Config: q.ConfigRef}
}

var (
	// A config server reads commas, dot segments and "(_)" in a path, so no name may hold them.
	checkConfigName = matches(`^\w[\w.-]{0,127}$`, "a name of up to 128 letters, digits, _, . and -")
	checkConfigPath = accepts(func(s string) bool { return len(s) <= 255 && configPath.MatchString(s) },
		"a name of letters, digits and _.+-, or several with / between")
	configPath = regexp.MustCompile(`^\w[\w.+-]*(/\w[\w.+-]*)*$`)
)

// CheckApplication refuses what cannot name an application on a config server.
func CheckApplication(name string) error { return checkConfigPath(name) }

func springConfigShape() *shape {
	s := shapeOf[v1alpha1.SpringConfig]().checks(checks{
		"server":      checkServer,
		"secretRef":   checkObjectName,
		"trustStore":  checkObjectName,
		"application": checkConfigPath,
		"label":       checkConfigPath,
		"appList":     checkConfigName,
		"file":        checkConfigPath,
		"interval":    parses(parsePoll),
	}).require("server")
	for _, key := range s.at("keys").fields {
		key.check = checkSecretKey
	}
	s.set("profiles", stringList(checkConfigName))
	s.set("kustomization", servedKustomizationShape())
	return s
}

func parsePoll(s string) (time.Duration, error) {
	if d, err := time.ParseDuration(s); err == nil && d == 0 {
		return 0, nil
	}
	d, err := ParseDuration(s)
	if err == nil && d < leastPoll {
		err = errors.New("must be at least 1s, or 0 for once")
	}
	return d, err
}

// ServerURL gives the one spelling of q's server, so that it can be compared with a grant. Insecure picks a missing scheme.
func (q ConfigQuery) ServerURL() (string, error) {
	server := q.Server
	if !strings.Contains(server, "://") {
		server = map[bool]string{false: "https://", true: "http://"}[q.Insecure] + server
	}
	u, err := parseURL(server, "https", "http")
	if err != nil {
		return "", err
	}
	folder := strings.Trim(u.EscapedPath(), "/")
	if u.User != nil || strings.ContainsAny(server, "?#") || folder != "" && checkConfigPath(folder) != nil {
		return "", errors.New("takes only a host, a port and a plain path")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
	return strings.TrimSuffix((&url.URL{Scheme: u.Scheme, Host: host, Path: "/" + folder}).String(), "/"), nil
}

func checkServer(s string) error {
	_, err := ConfigQuery{Server: s}.ServerURL()
	return err
}

func checkGrantedServer(s string) error {
	_, err := parseURL(s, "https", "http")
	return cmp.Or(err, checkServer(s))
}

func (x *resolver) springConfig(c *Component, n *node) {
	var profiles []string
	x.decode(n.get("profiles"), &profiles)
	q := ConfigQuery{
		Server: n.get("server").text(),
		ConfigRef: v1alpha1.ConfigRef{
			Application: cmp.Or(n.get("application").text(), x.env.Stack), Profiles: cmp.Or(strings.Join(profiles, ","), "default"),
			Label: n.get("label").text(), AppList: n.get("appList").text(), File: cmp.Or(n.get("file").text(), "deployment.yaml"),
		},
		Namespace: x.namespaceOf(c), Interval: metav1.Duration{Duration: defaultPoll},
		SecretRef: n.get("secretRef").text(), TrustStore: n.get("trustStore").text(), Insecure: as[bool](n.get("insecure")),
		NotSecret: strings.Join(x.layout.notSecret, ","),
	}
	if interval := n.get("interval"); interval != nil {
		q.Interval.Duration, _ = parsePoll(interval.text())
	}
	x.decode(n.get("keys"), &q.Keys)
	if q.SecretRef == "" {
		x.forbid(n, "keys", "they name keys of the Secret in secretRef")
	}

	server := n.get("server")
	switch q.Server, _ = q.ServerURL(); {
	case q.Server == "":
	case strings.HasPrefix(q.Server, "http://") && !q.Insecure:
		x.refuse(server, fault.New("is plain HTTP").Fix("use HTTPS, or set insecure: true"))
	case x.cluster.implied:
	case !slices.ContainsFunc(x.cluster.configServers(x.env.Tenant), func(granted string) bool { return below(q.Server, granted) }):
		x.refuse(server, fault.New("the cluster %s does not let the tenant %s ask %s", x.cluster.Name, x.env.Tenant, q.Server).
			Fix("grant that in the Cluster's spec.configServers"))
	}
	// One question has one pin, and so one tracker.
	if other, asked := x.queries[q.Ref()]; asked && other != q {
		x.refuse(n, fault.New("asks the server the same as another component, with other credentials, interval or namespace").
			Fix("make those equal, or add a profile to one"))
	}
	x.queries[q.Ref()] = q
	c.SpringConfig = &SpringConfig{Query: q, Kustomization: x.kustomization(n.get("kustomization"))}
}
