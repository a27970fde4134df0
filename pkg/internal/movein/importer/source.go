package importer

import (
	"cmp"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
)

// source is what one component reads. Equal ones get the same name.
type source struct {
	from *Object
	// wanted is the name that it would like, and name the one that it gets.
	typ, wanted, name string
	body              fields
}

func (s *source) fields() fields { return fields{s.typ: s.body} }

// lookUp finds the source that o names at field.
func (s *stage) lookUp(o *Object, field string, ref key, kinds ...string) (*Object, *obstacle) {
	if !slices.Contains(kinds, ref.Kind) {
		return nil, o.obstacle(field, "names the kind %q, for which stackbridge has no source; publish the content through a %s",
			ref.Kind, strings.Join(kinds, " or "))
	}
	named := s.catalog.byKey[ref]
	if named == nil {
		return nil, o.obstacle(field, "the %s was not found; add it to the input, or get the right to list it", ref)
	}
	return named, s.readable(named)
}

// readFrom gives c its source.
func (s *stage) readFrom(c *component, o *Object) *obstacle {
	from := &source{from: o, wanted: o.Name}
	var spec fields
	var blocked *obstacle
	switch o.Kind {
	case sourcev1.GitRepositoryKind:
		from.typ = "git"
		spec, blocked = s.gitRepository(o)
	case sourcev1.OCIRepositoryKind:
		from.typ = "oci"
		spec, blocked = ociRepository(o)
	default:
		from.typ = "helmRepository"
		spec, blocked = helmRepository(o)
	}
	url, _ := spec["url"].(string)
	blocked = cmp.Or(blocked, checkURL(o, "spec.url", url))
	if blocked != nil {
		return blocked
	}
	if o.Name == "flux-system" {
		from.wanted = nameFromURL(url)
	}
	if spec["suspend"] != nil {
		s.drop(o, "spec.suspend", "the source will be fetched, and may have moved on; resume it before the takeover, or pin its ref")
	}
	if spec["serviceAccountName"] != nil {
		s.drop(o, "spec.serviceAccountName", "stackbridge owns service accounts; give the source a secretRef")
	}
	c.privileged = spec["provider"] != nil
	if c.privileged {
		s.warn(o, "spec.provider", "lends Flux's own cloud identity, which needs a privileged tenant")
	}
	for _, path := range []string{"secretRef", "certSecretRef", "proxySecretRef", "verify.secretRef", "verify.trustedRootSecretRef"} {
		c.refer(o, spec, path)
	}
	from.body = fields{}
	for _, own := range []string{"url", "ref", "secretRef", "insecure"} {
		from.body.set(own, spec[own])
		delete(spec, own)
	}
	from.body.set("spec", spec.without("accessFrom", "serviceAccountName", "suspend", "type"))
	c.source = from
	return nil
}

func (s *stage) gitRepository(o *Object) (fields, *obstacle) {
	var spec sourcev1.GitRepositorySpec
	if blocked := o.decode(&spec); blocked != nil {
		return nil, blocked
	}
	if len(spec.Include) > 0 {
		if o.Namespace != s.namespace {
			return nil, o.obstacle("spec.include", "names GitRepositories that the namespace %s lacks; move it and them there", s.namespace)
		}
		s.warn(o, "spec.include", "names GitRepositories that are not imported, so their files must stay in Git")
	}
	// Only the field that Flux follows is kept.
	switch ref := cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{}); {
	case ref.Commit != "":
		spec.Reference = &sourcev1.GitRepositoryRef{Commit: ref.Commit, Branch: ref.Branch}
	case strings.HasPrefix(ref.Name, "refs/heads/"):
		spec.Reference = &sourcev1.GitRepositoryRef{Branch: strings.TrimPrefix(ref.Name, "refs/heads/")}
	case strings.HasPrefix(ref.Name, "refs/tags/"):
		spec.Reference = &sourcev1.GitRepositoryRef{Tag: strings.TrimSuffix(strings.TrimPrefix(ref.Name, "refs/tags/"), "^{}")}
	case ref.Name != "":
		return nil, o.obstacle("spec.ref.name", "is neither a branch nor a tag; change to one of those, or to a commit")
	case ref.Tag != "":
		spec.Reference = &sourcev1.GitRepositoryRef{Tag: ref.Tag}
		if ref.SemVer != "" {
			s.drop(o, "spec.ref.semver", "Flux checks out the tag where both are given; to follow the range, put it in the tag's place")
		}
	case ref.SemVer != "":
		spec.Reference = &sourcev1.GitRepositoryRef{SemVer: ref.SemVer}
	default:
		spec.Reference = &sourcev1.GitRepositoryRef{Branch: cmp.Or(ref.Branch, "master")}
	}
	return fluxFields(spec), nil
}

func ociRepository(o *Object) (fields, *obstacle) {
	var spec sourcev1.OCIRepositorySpec
	if blocked := o.decode(&spec); blocked != nil {
		return nil, blocked
	}
	if spec.Verify != nil {
		// This default is written out, because it may be all that asks for a signature.
		spec.Verify.Provider = cmp.Or(spec.Verify.Provider, "cosign")
	}
	switch ref := cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{}); {
	case ref.Digest != "":
		spec.Reference = &sourcev1.OCIRepositoryRef{Digest: ref.Digest}
	case ref.SemVer != "" && ref.SemverFilter != "":
		return nil, o.obstacle("spec.ref.semverFilter",
			"has no equal, and the range alone could pick another version; change to a tag, or to a range that needs no filter")
	case ref.SemVer != "":
		spec.Reference = &sourcev1.OCIRepositoryRef{SemVer: ref.SemVer}
	default:
		spec.Reference = &sourcev1.OCIRepositoryRef{Tag: cmp.Or(ref.Tag, "latest")}
	}
	return fluxFields(spec), nil
}

func helmRepository(o *Object) (fields, *obstacle) {
	var spec sourcev1.HelmRepositorySpec
	if blocked := o.decode(&spec); blocked != nil {
		return nil, blocked
	}
	// Each type ignores one field.
	if strings.HasPrefix(spec.URL, "oci://") {
		return fluxFields(spec, "interval"), nil
	}
	return fluxFields(spec, "insecure"), nil
}
