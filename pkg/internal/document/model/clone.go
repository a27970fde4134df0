package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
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
	for _, field := range []string{"targetNamespace", "access", "protected", "lend", "ttl"} {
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
	return Problems{e.spec().get("access").problem(fault.New("a clone stays in its own namespace").Fix("remove this, or make it an environment of its own by removing the label %s", v1alpha1.LabelClonedFrom))}
}

// UnconfinesClone reports whether a return from the present document to e would give a clone access: cluster back.
func (e *Environment) UnconfinesClone(present *Environment) bool {
	return e.hasClusterAccess() && !present.hasClusterAccess() && (e.ClonedFrom() != "" || present.ClonedFrom() != "")
}

func (e *Environment) hasClusterAccess() bool {
	return v1alpha1.Access(e.spec().get("access").text()) == v1alpha1.AccessCluster
}
