package v1alpha1

import "strings"

// SpringConfig applies the objects that a Spring Cloud Config server has for a list of applications.
type SpringConfig struct {
	// Server is a URL that the Cluster grants. A bare host:port means HTTPS, or HTTP if Insecure is set.
	Server string `json:"server,omitempty"`
	// SecretRef names a secret component, or a Secret in the environment's namespace, with credentials.
	SecretRef string `json:"secretRef,omitempty"`
	// Keys changes the names of that Secret's keys.
	Keys *SpringKeys `json:"keys,omitempty"`
	// TrustStore names a Secret in the same way. Its certificates replace the system's authorities.
	TrustStore string `json:"trustStore,omitempty"`
	// Insecure allows HTTP, and does not check the server's certificate.
	Insecure Bool `json:"insecure,omitempty"`

	// Application defaults to the stack's name.
	Application string `json:"application,omitempty"`
	// Profiles is a list of names. It defaults to [default].
	Profiles Value `json:"profiles,omitempty"`
	// Label is a branch, tag or commit. It defaults to the server's choice.
	Label string `json:"label,omitempty"`
	// AppList is the property of Application that lists the applications. Without it, there is only Application.
	AppList string `json:"appList,omitempty"`
	// File is the template of each application's objects. It defaults to deployment.yaml.
	File string `json:"file,omitempty"`
	// Interval is how often the server is asked, by default 1m. 0 is once, and at each refresh.
	Interval Duration `json:"interval,omitempty"`

	// Kustomization takes further fields of each application's Flux Kustomization.
	Kustomization Value `json:"kustomization,omitempty"`
}

// SpringKeys names the keys of a Secret with credentials for a config server.
type SpringKeys struct {
	// Token, by default "token", is a bearer token. It wins over a password.
	Token string `json:"token,omitempty"`
	// Username defaults to "username".
	Username string `json:"username,omitempty"`
	// Password defaults to "password".
	Password string `json:"password,omitempty"`
	// Cert, by default "cert.pem", is a client certificate.
	Cert string `json:"cert,omitempty"`
	// Key, by default "cert.key", is its private key.
	Key string `json:"key,omitempty"`
	// CA, by default "ca.pem", is a further authority to trust.
	CA string `json:"ca,omitempty"`
	// ConfigToken, by default "configToken", is sent as X-Config-Token, for a backend such as Vault.
	ConfigToken string `json:"configToken,omitempty"`
}

// ConfigServerGrant lets tenants have stackbridge ask config servers.
type ConfigServerGrant struct {
	// Tenants get the grant. "*" is all of them.
	Tenants []string `json:"tenants"`
	// URLs are the servers, each with its scheme. A path covers all below it.
	URLs []string `json:"urls"`
}

// ConfigRef is what a config server is asked for.
type ConfigRef struct {
	Application string `json:"application"`
	// Profiles has commas between them.
	Profiles string `json:"profiles"`
	Label    string `json:"label,omitempty"`
	AppList  string `json:"appList,omitempty"`
	File     string `json:"file"`
}

// String names it, as in "shop/prd/main".
func (r ConfigRef) String() string {
	return strings.TrimSuffix(r.Application+"/"+r.Profiles+"/"+r.Label, "/")
}

// ApplicationStatus is the status of one application of a springConfig component.
type ApplicationStatus struct {
	Name    string `json:"name"`
	Phase   Phase  `json:"phase"`
	Message string `json:"message"`
	Health  Health `json:"health"`
}
