package model

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
)

// Unprotects reports whether e has protected: false written out.
func (e *Environment) Unprotects() bool { return e.spec().get("protected") != nil && !e.Protected }

// Lends reports whether others may borrow from e.
func (e *Environment) Lends() bool {
	if lend := e.spec().get("lend"); lend != nil {
		return as[bool](lend)
	}
	return !e.Protected
}

// NotLending words the refusal of an environment that does not lend.
func (e *Environment) NotLending() string { return e.notLending().Error() }

func (e *Environment) notLending() error {
	if e.Protected {
		return fault.New("%s is protected, and lends neither its components nor their data", e.Name).Fix("use another environment, or have an admin apply it with lend: true")
	}
	return fault.New("%s lends neither its components nor their data", e.Name).Fix("use another environment, or apply it with lend: true")
}

// Deploys reports whether e does not borrow a component.
func (e *Environment) Deploys(component string) bool {
	return e.Lender() == "" || slices.Contains(texts(e.spec().get("borrow", "except")), component)
}

// BorrowsNoMoreThan reports whether was, which may be nil, borrows all that e does.
func (e *Environment) BorrowsNoMoreThan(was *Environment) bool {
	if was == nil || was.Lender() != e.Lender() {
		return false
	}
	within := func(field string, few, many *Environment) bool {
		all := texts(many.spec().get("borrow", field))
		return !slices.ContainsFunc(texts(few.spec().get("borrow", field)), func(name string) bool { return !slices.Contains(all, name) })
	}
	return within("except", was, e) && within("secrets", e, was)
}

// KeepsVolumes reports whether e has volumes: keep written out.
func (e *Environment) KeepsVolumes() bool {
	return v1alpha1.VolumePolicy(e.spec().get("volumes").text()) == v1alpha1.VolumesKeep
}

// GivesUpVolumesByDefault reports whether was, which may be nil, kept its volumes, and e's ttl alone ends that.
func (e *Environment) GivesUpVolumesByDefault(was *Environment) bool {
	return was != nil && was.Volumes == v1alpha1.VolumesKeep && e.Volumes == v1alpha1.VolumesDelete && e.spec().get("volumes") == nil
}
