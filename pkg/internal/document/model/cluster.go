package model

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	defaultRole   = "stackbridge-deployer"
	fluxSystem    = "flux-system"
	defaultPrefix = "stackbridge"
	defaultStore  = "ssm"
)

// Cluster is a place to deploy to.
type Cluster struct {
	Document
	// Spec has its defaults filled in. Its Git path is clean, as in "clusters/prod".
	Spec v1alpha1.ClusterSpec
	// implied marks the local cluster of an input that has none. Only the server knows which config servers it grants.
	implied bool
}

// LocalCluster gives the Cluster that exists before any is applied.
func LocalCluster() *Cluster {
	bundle, _ := Parse("", File{Data: []byte(`{"apiVersion": "` + v1alpha1.APIVersion + `", "kind": "Cluster",
		"metadata": {"name": "` + v1alpha1.LocalCluster + `"}, "spec": {"tenants": ["` + v1alpha1.DefaultTenant + `"]}}`)})
	return bundle.Clusters[0]
}

func newCluster(d Document) *Cluster {
	c := &Cluster{Document: d}
	// The tree has compiled expressions where the API's type wants their text. Its problems are reported already.
	_ = json.Unmarshal(d.json, &struct{ Spec *v1alpha1.ClusterSpec }{&c.Spec})

	c.Spec.NamespaceRole = cmp.Or(c.Spec.NamespaceRole, defaultRole)
	if git := c.Spec.Git; git != nil {
		git.Branch = cmp.Or(git.Branch, "cluster-"+d.Name)
		git.Path = path.Clean(cmp.Or(git.Path, "stackbridge"))
		git.SourceRef = cmp.Or(git.SourceRef, &v1alpha1.ObjectRef{})
		git.SourceRef.Name = cmp.Or(git.SourceRef.Name, fluxSystem)
		git.SourceRef.Namespace = cmp.Or(git.SourceRef.Namespace, fluxSystem)
	}
	if aws := c.Spec.AWS; aws != nil {
		aws.OIDCProvider = strings.TrimSuffix(strings.TrimPrefix(aws.OIDCProvider, "https://"), "/")
		aws.Prefix = cmp.Or(aws.Prefix, defaultPrefix)
		aws.SecretStore = cmp.Or(aws.SecretStore, defaultStore)
		aws.KeepSecretsIn = cmp.Or(aws.KeepSecretsIn, v1alpha1.SecretKeeperSSM)
	}
	return c
}

var (
	// CheckIssuer refuses what is not the URL of an OIDC issuer, with or without https://.
	CheckIssuer = matches(`^(https://)?[a-z0-9.-]{1,100}(/[\w.-]{1,100}){0,5}/?$`,
		"an issuer such as oidc.eks.eu-west-1.amazonaws.com/id/0123, with or without https://")
	// Without a dash, no prefix is the start of another's names.
	checkPrefixLetters = matches(`^[a-z][a-z0-9]{0,15}$`, "a prefix of up to 16 lowercase letters and digits")
)

func checkPrefix(prefix string) error {
	for _, reserved := range []string{"aws", "ssm", "sthree", "amzn"} {
		if strings.HasPrefix(prefix, reserved) {
			return fault.New("AWS reserves names that start with %s", reserved).Fix("choose another")
		}
	}
	return checkPrefixLetters(prefix)
}

// Settings are what a server's own settings add to Clusters. The values must be valid.
type Settings struct {
	// Tenants may deploy to the Cluster local.
	Tenants []string
	// OIDCProvider is that of a Cluster whose aws names none.
	OIDCProvider string
	// WithoutSSM keeps every stored secret in Kubernetes.
	WithoutSSM bool
	// ArtifactURL is that of the Cluster local, unless it names one.
	ArtifactURL string
}

// With returns the Cluster as if its document held what the settings add.
func (c *Cluster) With(s Settings) *Cluster {
	// The stored form is edited, because the tree's expressions are compiled.
	var document any
	set := func(value any, path ...string) {
		if document == nil {
			document = plain.Decode(c.json)
		}
		document = plain.With(document, append([]string{"spec"}, path...), value)
	}
	if added := slices.DeleteFunc(slices.Clone(s.Tenants), c.Admits); len(added) > 0 && c.Name == v1alpha1.LocalCluster {
		set(slices.Concat(c.Spec.Tenants, added), "tenants")
	}
	if c.Spec.AWS != nil && c.Spec.AWS.OIDCProvider == "" && s.OIDCProvider != "" {
		set(s.OIDCProvider, "aws", "oidcProvider")
	}
	if c.Spec.AWS != nil && s.WithoutSSM {
		set(v1alpha1.SecretKeeperKubernetes, "aws", "keepSecretsIn")
	}
	if c.Name == v1alpha1.LocalCluster && c.Spec.ArtifactURL == "" && s.ArtifactURL != "" {
		set(s.ArtifactURL, "artifactURL")
	}
	if document == nil {
		return c
	}
	if bundle, problems := Parse("", File{Data: plain.Encode(document)}); len(problems) == 0 {
		return bundle.Clusters[0]
	}
	return c
}
