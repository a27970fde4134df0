package service

import (
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// checkProtection lets only an admin weaken the protection of was, and only on purpose.
func (a *applier) checkProtection(was, e *model.Environment) error {
	var weakens string
	switch {
	case !was.Protected:
		return nil
	case e.Unprotects():
		weakens = "lifts its protection"
	case !e.Protected:
		a.refuse(&e.Document, "spec.protected", "is missing, and environment %s is protected; write protected: true to keep that, "+
			"or have an admin apply it with protected: false, after which it can be deleted", e.Name)
		return nil
	case e.Lends() && !was.Lends():
		weakens = "lets others borrow its components and their data"
	default:
		return nil
	}
	if err := a.session.need(v1alpha1.RoleAdmin, e.Tenant); err != nil {
		return fmt.Errorf("environment %s is protected, and this change %s: %w", e.Name, weakens, err)
	}
	return nil
}
