package model

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Clone writes the document of a copy of e, which must have its overrides laid over it.
// Whether the copy is valid shows when that is parsed and resolved.
func (e *Environment) Clone(name string, s *Stack, request v1alpha1.CloneRequest) ([]byte, error) {
	document := plain.Decode(e.json)
	set := func(value any, path ...string) { plain.With(document, path, value) }
	at := func(path ...string) map[string]any {
		fields, _ := plain.Field(document, path...).(map[string]any)
		return fields
	}

	set(name, "metadata", "name")
	// The other labels stay, because expressions read them.
	set(e.Name, "metadata", "labels", v1alpha1.LabelClonedFrom)
	// These give consents and digests that were meant for the original.
	maps.DeleteFunc(at("metadata", "annotations"), func(key string, _ any) bool { return strings.HasPrefix(key, "stackbridge.dev/") })
	for _, field := range []string{
		"targetNamespace", "access", "protected", "lend", "ttl", "overrides", "approval", "windows", "promoteFrom",
	} {
		delete(at("spec"), field)
	}
	set(string(v1alpha1.VolumesDelete), "spec", "volumes")

	if request.TTL != "" {
		set(string(request.TTL), "spec", "ttl")
	}
	for _, parameter := range slices.Sorted(maps.Keys(request.Parameters)) {
		value, err := s.Argument(parameter, request.Parameters[parameter])
		if err != nil {
			return nil, err
		}
		set(plain.Decode(value), "spec", "parameters", parameter)
	}
	if len(request.Only) > 0 {
		set(map[string]any{"from": e.Name, "except": sortedSet(request.Only)}, "spec", "borrow")
	}
	if len(request.CopySecrets) > 0 {
		if at("spec", "borrow") == nil {
			return nil, fault.New("a full copy borrows no secret, so there is none to copy").Fix("name its own components with --only")
		}
		set(sortedSet(request.CopySecrets), "spec", "borrow", "secrets")
	}
	return plain.Encode(document), nil
}

// ClonedFrom names the original of a clone, and is empty for any other environment.
func (e *Environment) ClonedFrom() string {
	return e.root.get("metadata", "labels", v1alpha1.LabelClonedFrom).text()
}

// CheckCloneAccess keeps a clone from getting rights with which it could write its original's objects.
// was is the stored document, or nil.
func (e *Environment) CheckCloneAccess(was *Environment) Problems {
	unconfined := func(e *Environment) bool { return e != nil && e.ClonedFrom() != "" && e.hasClusterAccess() }
	if !unconfined(e) || unconfined(was) {
		return nil
	}
	return Problems{e.spec().get("access").problem(fault.New("a clone stays in its own namespace").
		Fix("remove this, or make it an environment of its own by removing the label %s", v1alpha1.LabelClonedFrom))}
}

// UnconfinesClone reports whether a return from the present document to e would give a clone access: cluster back.
func (e *Environment) UnconfinesClone(present *Environment) bool {
	return e.hasClusterAccess() && !present.hasClusterAccess() && (e.ClonedFrom() != "" || present.ClonedFrom() != "")
}

func (e *Environment) hasClusterAccess() bool {
	return v1alpha1.Access(e.spec().get("access").text()) == v1alpha1.AccessCluster
}

const (
	// maxBranchName leaves room in a host's first label for a component's name.
	maxBranchName    = 40
	maxNamespace     = 63
	branchHashLength = 8
)

// NameFrom names the environment of a branch in a tenant, after an optional prefix. Pipelines find
// their previews again by it, so it must never change. It always ends in a hash of the branch:
// one that is called prod must not stand for the environment prod, least of all in a deletion.
func NameFrom(tenant, prefix, branch string) (string, error) {
	if branch == "" {
		return "", errors.New("the branch is empty")
	}
	room := min(maxBranchName, maxNamespace-len(tenant+tenantSeparator)) - len("-") - branchHashLength
	words := slug(branch)
	switch {
	case prefix != "":
		if err := CheckName(prefix); err != nil {
			return "", err
		}
		if reserved(prefix + "-") {
			return "", fault.New("names that start with %s- are reserved for the cluster", prefix).Fix("choose another prefix")
		}
	case words == "" || !unicode.IsLetter(rune(words[0])) || reserved(words[:min(len(words), max(room, 0))]+"-"):
		prefix = "b"
	}
	if room < max(len(prefix), 1) {
		return "", fault.New("a name in tenant %s has room for %d characters before its hash", tenant, max(room, 0)).
			Fix("shorten the prefix, or give a name outright")
	}
	words = strings.TrimPrefix(prefix+"-"+words, "-")
	sum := sha256.Sum256([]byte(branch))
	hash := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:branchHashLength])
	return strings.TrimRight(words[:min(len(words), room)], "-") + "-" + hash, nil
}

// slug joins the runs of ASCII letters and digits with dashes. Accents are dropped from their letters.
func slug(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r):
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))), "-")
}
