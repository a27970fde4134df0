package convert

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

const (
	apiVersion = "k8s.jabberwocky.se/v1alpha1"
	kind       = "CloudConfig"

	// ownNamespace keeps a Stack true for each of its environments.
	ownNamespace = "${{ env.namespace }}"
)

type cloudConfig = model.Foreign[spec]

type spec struct {
	Server      string      `json:"server,omitempty"`
	Credentials credentials `json:"credentials,omitzero"`
	AppName     string      `json:"appName,omitempty"`
	Label       string      `json:"label,omitempty"`
	// Profile is a list of names, or one string with commas between them.
	Profile    any    `json:"profile,omitempty"`
	AppList    string `json:"appList,omitempty"`
	SpecFile   string `json:"specFile,omitempty"`
	Insecure   bool   `json:"insecure,omitempty"`
	TrustStore string `json:"trustStore,omitempty"`
	// Truststore is the spelling of the operator's README.
	Truststore string `json:"truststore,omitempty"`
	// Period is in seconds, and 0 is once.
	Period int `json:"period,omitempty"`
}

type credentials struct {
	Secret   string `json:"secret,omitempty"`
	Token    string `json:"token,omitempty"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	Cert     string `json:"cert,omitempty"`
	Key      string `json:"key,omitempty"`
	RootCA   string `json:"rootCA,omitempty"`
}

// origin names the CloudConfig's field that a field of springConfig came from.
func origin(c cloudConfig, field string) string {
	field, _, _ = strings.Cut(field, "[")
	if field == "trustStore" && c.Spec.TrustStore == "" {
		return "spec.truststore"
	}
	renamed := map[string]string{
		"application": "appName", "profiles": "profile", "file": "specFile", "interval": "period",
		"secretRef": "credentials.secret", "keys.ca": "credentials.rootCA",
	}
	return "spec." + cmp.Or(renamed[field], strings.Replace(field, "keys.", "credentials.", 1))
}

// springConfig writes out those of the operator's defaults that are not ours.
func (v *converter) springConfig(c cloudConfig) fields {
	s := c.Spec
	out := fields{"interval": 0}
	out.text("application", cmp.Or(s.AppName, c.Name), "")
	out.text("label", cmp.Or(s.Label, "master"), "")
	out.text("appList", s.AppList, "")
	out.text("file", s.SpecFile, "deployment.yaml")
	out.text("secretRef", s.Credentials.Secret, "")
	out.text("trustStore", cmp.Or(s.TrustStore, s.Truststore), "")
	out["server"] = v.server(c)
	if s.TrustStore != "" && s.Truststore != "" && s.TrustStore != s.Truststore {
		v.refuse(c, "spec.truststore", "differs from trustStore, which is the same field; keep one of them")
	}
	if s.Insecure {
		out["insecure"] = true
	}
	if s.Period < 0 {
		v.refuse(c, "spec.period", "is negative; give seconds, or 0 for once")
	} else if s.Period > 0 {
		out["interval"] = fmt.Sprintf("%ds", s.Period)
	}
	if profiles := v.profiles(c); len(profiles) > 0 {
		out["profiles"] = profiles
	}

	keys := fields{}
	keys.text("token", s.Credentials.Token, "token")
	keys.text("username", s.Credentials.Username, "username")
	keys.text("password", s.Credentials.Password, "password")
	keys.text("cert", s.Credentials.Cert, "cert.pem")
	keys.text("key", s.Credentials.Key, "cert.key")
	keys.text("ca", s.Credentials.RootCA, "ca.pem")
	if len(keys) > 0 && s.Credentials.Secret == "" {
		v.refuse(c, "spec.credentials", "names keys, but no Secret; add secret, or remove them")
	} else if len(keys) > 0 {
		out["keys"] = keys
	}
	return out
}

func (v *converter) profiles(c cloudConfig) (profiles []string) {
	items, isList := c.Spec.Profile.([]any)
	if !isList && c.Spec.Profile != nil {
		items = []any{c.Spec.Profile}
	}
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			v.refuse(c, "spec.profile", "expected a name or a list of names; quote one that looks like a number")
		}
		for name := range strings.SplitSeq(text, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				profiles = append(profiles, draft.Literal(name))
			}
		}
	}
	return profiles
}

// server qualifies a Service's bare name, because stackbridge asks from a namespace of its own.
func (v *converter) server(c cloudConfig) string {
	server := cmp.Or(c.Spec.Server, "cloud-config-server:8888")
	full, err := model.ConfigQuery{Server: server, Insecure: c.Spec.Insecure}.ServerURL()
	if err != nil {
		v.refuse(c, "spec.server", "%v", err)
		return ""
	}
	u, _ := url.Parse(full) // It has just been written from a URL.
	service := u.Hostname()
	if strings.ContainsAny(service, ".:") || service == "localhost" {
		return draft.Literal(full)
	}
	if u.Scheme == "https" && !c.Spec.Insecure {
		v.warn(c, "spec.server",
			"%s is taken for a Service of the same namespace, so its certificate must be valid for %[1]s.NAMESPACE.svc", service)
	}
	return strings.Replace(full, "://"+service, "://"+service+"."+ownNamespace+".svc", 1)
}

// fields is a map in a document.
type fields map[string]any

// text sets a field, unless it is empty or has its default.
func (f fields) text(key, value, byDefault string) {
	if value != "" && value != byDefault {
		f[key] = draft.Literal(value)
	}
}
