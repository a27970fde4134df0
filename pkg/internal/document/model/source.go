package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// source resolves, without a reference, the source that a component's helm or
// kustomize names. It also gives the ref that applies, which is the
// component's or else the source's. No spec is set if the source is unusable.
func (x *resolver) source(component string, body *node) (s Source, ref *node) {
	s.Name = body.get("source").text()
	n := x.final(x.layout.sources.get(s.Name), sourceShape, x.scopes[component].scope)
	if len(n.keys()) != 1 {
		return s, nil
	}
	typ := n.keys()[0]
	n = n.get(typ)
	if n.broken() {
		return s, nil
	}
	if provider := n.get("spec", "provider"); provider != nil && provider.text() != "generic" {
		x.needPrivilege(provider, "a provider, which lends Flux's own cloud identity,")
	}
	url, insecure := n.get("url").text(), as[bool](n.get("insecure"))
	var secret *meta.LocalObjectReference
	x.decode(n.get("secretRef"), &secret)
	switch typ {
	case "oci":
		s.OCI = &sourcev1.OCIRepositorySpec{URL: strings.TrimRight(url, "/"), SecretRef: secret, Insecure: insecure}
		x.decode(n.get("spec"), s.OCI)
		if s.OCI.Verify != nil {
			s.OCI.Verify.Provider = cmp.Or(s.OCI.Verify.Provider, "cosign")
		}
	case "git":
		s.Git = &sourcev1.GitRepositorySpec{URL: url, SecretRef: secret}
		x.decode(n.get("spec"), s.Git)
	case "helmRepository":
		s.HelmRepository = &sourcev1.HelmRepositorySpec{URL: url, SecretRef: secret, Insecure: insecure}
		x.decode(n.get("spec"), s.HelmRepository)
		if strings.HasPrefix(url, "oci://") {
			s.HelmRepository.Type = sourcev1.HelmRepositoryTypeOCI
		} else if insecure && url != "" {
			x.refuse(n.get("insecure"), fault.New("is only for an oci:// url").Fix("start the url with http:// instead"))
		}
	}
	return s, cmp.Or(body.get("ref"), n.get("ref"), n.field("ref"))
}

// checkRef says whether ref has exactly one of the allowed fields.
func (x *resolver) checkRef(ref *node, typ string, allowed ...string) bool {
	known := strings.Join(allowed, ", ")
	given := ref.keys()
	if slices.Equal(given, []string{"branch", "commit"}) && slices.Contains(allowed, "commit") {
		// The branch only tells Flux where to look for the commit.
		given = given[1:]
	}
	switch foreign := slices.IndexFunc(given, func(key string) bool { return !slices.Contains(allowed, key) }); {
	case !ref.sound():
	case len(given) == 0:
		x.add(ref, "needs one of %s, here or in the component's ref", known)
	case foreign >= 0:
		x.refuse(ref.get(given[foreign]), fault.New("is not for %s source", typ).Fix("use one of %s", known))
	case len(given) > 1:
		x.refuse(ref, fault.New("has %s, but takes only one", strings.Join(given, " and ")).
			Fix("remove the other, or unset an inherited one with null"))
	default:
		return true
	}
	return false
}

func (x *resolver) gitRef(ref *node) *sourcev1.GitRepositoryRef {
	x.checkRef(ref, "a git", "branch", "tag", "semver", "commit")
	return &sourcev1.GitRepositoryRef{
		Branch: ref.get("branch").text(), Tag: ref.get("tag").text(),
		SemVer: ref.get("semver").text(), Commit: ref.get("commit").text(),
	}
}

func (x *resolver) ociRef(ref *node) *sourcev1.OCIRepositoryRef {
	tag := ref.get("tag")
	if x.checkRef(ref, "an oci", "tag", "semver", "digest") && tag != nil {
		x.check(tag, func(tag string) error { return checkTag(ociTag(tag)) })
	}
	return &sourcev1.OCIRepositoryRef{Tag: ociTag(tag.text()), SemVer: ref.get("semver").text(), Digest: ref.get("digest").text()}
}

// ociTag spells a version as Helm does when it pushes: a tag cannot hold a plus.
func ociTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

// secretNames points at the names of the Secrets that c's source needs.
func (c *Component) secretNames() (names []*string) {
	var refs []*meta.LocalObjectReference
	switch s := c.Source(); {
	case c.SpringConfig != nil:
		return []*string{&c.SpringConfig.Query.SecretRef, &c.SpringConfig.Query.TrustStore}
	case s.OCI != nil:
		refs = append(refs, s.OCI.SecretRef, s.OCI.CertSecretRef, s.OCI.ProxySecretRef)
		if verify := s.OCI.Verify; verify != nil {
			refs = append(refs, verify.SecretRef, verify.TrustedRootSecretRef)
		}
	case s.Git != nil:
		refs = append(refs, s.Git.SecretRef, s.Git.ProxySecretRef)
		if verify := s.Git.Verification; verify != nil {
			refs = append(refs, &verify.SecretRef)
		}
	case s.HelmRepository != nil:
		refs = append(refs, s.HelmRepository.SecretRef, s.HelmRepository.CertSecretRef)
	}
	for _, ref := range refs {
		if ref != nil {
			names = append(names, &ref.Name)
		}
	}
	return names
}

// logins finds the components that make the Secrets of c's source, by their own names or by the Secrets',
// and makes the source name those Secrets.
func (x *resolver) logins(c *Component, enabled map[string]*Component) (makers []string) {
	for _, name := range c.secretNames() {
		if named := enabled[*name]; named != nil && named.Secret != nil {
			*name = named.Secret.Name
		}
		if maker, made := x.secrets[*name]; made {
			makers = append(makers, maker)
		}
	}
	return sortedSet(makers)
}

// markEarly marks the secrets that sources need, and those that they wait for. components are in order.
func (x *resolver) markEarly(components []Component) {
	neededBy := map[string]string{}
	for _, c := range slices.Backward(components) {
		first, early := neededBy[c.Name]
		switch {
		case early && c.Secret == nil && first == c.Name:
			// It is borrowed and withheld, which is reported.
		case early && c.Secret == nil:
			x.add(x.layout.components.get(first),
				"is needed by a source, and sources come before all other components, so it cannot wait for %s", c.Name)
		case early:
			c.Secret.Early = true
			for _, name := range c.DependsOn {
				neededBy[name] = cmp.Or(neededBy[name], first)
			}
		default:
			for _, login := range c.Logins {
				neededBy[login] = login
			}
		}
	}
}
