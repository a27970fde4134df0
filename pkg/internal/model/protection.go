package model

import "github.com/stackbridge/stackbridge/pkg/api/v1alpha1"

// Unprotects reports whether e has protected: false written out.
func (e *Environment) Unprotects() bool { return e.spec().get("protected") != nil && !e.Protected }

// Lends reports whether others may borrow from e.
func (e *Environment) Lends() bool {
	if lend := e.spec().get("lend"); lend != nil {
		return as[bool](lend)
	}
	return !e.Protected
}

// KeepsVolumes reports whether e has volumes: keep written out.
func (e *Environment) KeepsVolumes() bool {
	return v1alpha1.VolumePolicy(e.spec().get("volumes").text()) == v1alpha1.VolumesKeep
}
