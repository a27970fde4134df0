package importer

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// readable says why the content of o must not be printed, and warns of what in it is not final.
func (s *stage) readable(o *Object) *obstacle {
	if o.SOPS != nil {
		return o.obstacle("sops",
			"is encrypted with SOPS; move the secret values to a Secret that valuesFrom or substituteFrom names, and decrypt the rest")
	}
	switch maker := helmstore.Maker(&o.Metadata); {
	case maker != "" && o.deploys():
		return o.obstacle("",
			"is made by %s, which may have put secret values into it, and would undo a takeover; have that let go of it first", maker)
	case maker != "" && o.Kind == kindConfigMap:
		return o.obstacle("", "is made by %s, which may have put secret values into it", maker)
	}
	if blocked := s.checkOrigin(o); blocked != nil {
		return blocked
	}
	content := plain.Of(fields{"spec": o.Spec, "data": o.Data})
	if !o.live() && o.substitutable() {
		s.findVariables(o, content)
	}
	return s.findSecrets(o, content)
}

// findSecrets refuses what is known to be a secret value in the content of o, or else warns of what only its key or its shape suggests.
func (s *stage) findSecrets(o *Object, content any) *obstacle {
	found := sensitive.Find(content)
	for _, f := range found {
		switch f.Kind {
		case sensitive.KindURL:
			return o.obstacle(f.Field(),
				"has a password in a URL; move it to a Secret, and name that in secretRef, valuesFrom or substituteFrom")
		case sensitive.KindData:
			return o.obstacle(f.Field(), "holds the data of a Secret; move that out to a Secret of its own")
		}
	}
	const printed = "is printed as the object has it, in the clear; if it is secret, move it to a Secret before you commit or apply"
	warned := map[string]bool{}
	for _, f := range found {
		field := f.Field()
		switch {
		case warned[field]:
		case f.Kind == sensitive.KindKey:
			s.warn(o, field, printed)
		default:
			s.warn(o, field, "has %s, which "+printed, f.Kind)
		}
		warned[field] = true
	}
	return nil
}

func (o *Object) substitutable() bool {
	key := kustomizev1.GroupVersion.Group + "/substitute"
	return o.Metadata.Labels[key] != kustomizev1.DisabledValue && o.Metadata.Annotations[key] != kustomizev1.DisabledValue
}

// checkOrigin refuses an object into which a parent may have put secret values. Nothing in the
// object tells, and searching it for a Secret's values would miss those that were cut or rotated.
func (s *stage) checkOrigin(o *Object) *obstacle {
	substituted := o.substitutable()
	for _, parent := range s.catalog.ancestors(o) {
		if slices.Contains(s.Trusted, parent.path()) {
			break
		}
		spec := s.catalog.parentSpec(parent)
		postBuild := cmp.Or(spec.PostBuild, &kustomizev1.PostBuild{})
		var why string
		switch {
		case s.catalog.byKey[parent] == nil:
			why = "was not found"
		case spec.Decryption != nil:
			why = "decrypts with SOPS"
		case substituted &&
			slices.ContainsFunc(postBuild.SubstituteFrom, func(ref kustomizev1.SubstituteReference) bool { return ref.Kind == kindSecret }):
			why = "substitutes from a Secret"
		case len(spec.Patches) == 0 && (!substituted || len(postBuild.Substitute) == 0):
			// It hands down nothing that was put into its own spec.
			return nil
		case helmstore.Maker(&s.catalog.byKey[parent].Metadata) != "":
			why = "hands down what " + helmstore.Maker(&s.catalog.byKey[parent].Metadata) + " gave it"
		default:
			substituted = s.catalog.byKey[parent].substitutable()
			continue
		}
		return o.obstacle("", "may hold secret values, because the %s above it %s; if it holds none, pass --trust-parent %s. "+
			"Otherwise do so with -f and what flux build kustomization --dry-run prints, which reads no Secret", parent, why, parent.path())
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{[A-Za-z_]\w*`)

func (s *stage) findVariables(o *Object, content any) {
	plain.Texts("", content, func(field, text string) {
		if found := variable.FindString(text); found != "" {
			s.warn(o, field, "%s} stays as it is; if a parent Kustomization substitutes it, write its value or a parameter", found)
		}
	})
}

// checkURL refuses the places other than a password where a source's URL has room for a token.
func checkURL(o *Object, field, address string) *obstacle {
	u, err := url.Parse(address)
	if err != nil {
		// The check of the component says so, and quotes nothing.
		return nil
	}
	// Some hosts want the owner, who also starts the path, as the user.
	user := u.User.Username()
	if u.RawQuery != "" || user != "" && user != "git" && u.Scheme != "ssh" && !strings.HasPrefix(u.Path, "/"+user+"/") {
		return o.obstacle(field, "has a user or a query, which may be a token; move it to a Secret, and name that in secretRef")
	}
	return nil
}
