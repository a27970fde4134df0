package service

import (
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// readsCauses reports whether the caller may learn why a cluster or its Git remote fails. The reason names
// addresses and the server's Secrets, so a status is made without it, and only gains it on its way to such a caller.
func (s *Session) readsCauses() bool { return s.caller.Has(v1alpha1.RoleAdmin, v1alpha1.AllTenants) }

// warningFor gives an environment's warning as the caller may read it.
func (s *Session) warningFor(env store.Environment, cluster store.Cluster, warning string) string {
	switch {
	case !s.readsCauses():
	case connectionFailed(cluster):
		return fmt.Sprintf("cluster %s cannot be seen: %s", cluster.Name, cluster.Message)
	case warning == env.Status.Warning && env.Status.Cause != "":
		return env.Status.Cause
	}
	return warning
}

// withCause gives a status the warning that the caller may read, and a cursor that moves with that.
func (s *Session) withCause(env store.Environment, cluster store.Cluster, status v1alpha1.EnvironmentStatus) v1alpha1.EnvironmentStatus {
	if warning := s.warningFor(env, cluster, status.Warning); warning != status.Warning {
		status.Warning = warning
		return withCursor(status)
	}
	return status
}
