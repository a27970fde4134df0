package model

import (
	"cmp"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
)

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

// logins finds the components that make the Secrets of c's source, by their own names or by the Secrets', and makes the source name those Secrets.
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
			x.add(x.layout.components.get(first), "is needed by a source, and sources come before all other components, so it cannot wait for %s", c.Name)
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
