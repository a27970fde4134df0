package requirement

import (
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// lent judges a borrowed component by what runs in the lender, whatever has become of the rest there. It has the lender's health.
func lent(lender store.Environment, component string) engine.Observation {
	waiting := func(obstacle string) engine.Observation {
		message := fmt.Sprintf("waiting for %s in environment %s, which %s", component, lender.Name, obstacle)
		return engine.Observation{Status: engine.Working, NotStarted: true, Message: message}
	}
	report := lender.Status.Report.Components
	i := slices.IndexFunc(report, func(c v1alpha1.ComponentStatus) bool { return c.Name == component })
	switch {
	case lender.Status.Conflict != "":
		return waiting("needs adopting")
	case lender.HasWaitingRequest() || !lender.StatusIsCurrent():
		return waiting("is " + string(v1alpha1.PhaseProgressing))
	case i < 0:
		return waiting("does not run it")
	}
	o := engine.Observation{Status: engine.Ready, Message: "borrowed from " + lender.Name}
	switch c := report[i]; {
	case c.Phase != v1alpha1.PhaseReady:
		o = waiting("has it " + string(c.Phase))
	case c.Health != v1alpha1.HealthHealthy:
		o = waiting("has its health " + string(c.Health))
	}
	switch report[i].Health {
	case v1alpha1.HealthHealthy:
		o.Objects = []string{component}
	case v1alpha1.HealthDegraded:
		o.Degraded = "it is Degraded in " + lender.Name
	default:
	}
	return o
}
