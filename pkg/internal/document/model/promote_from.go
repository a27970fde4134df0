package model

import (
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// ParseSoak reads a duration that may be no time at all.
func ParseSoak(text string) (time.Duration, error) {
	if slices.Contains([]string{"0", "0s", "0m", "0h"}, text) {
		return 0, nil
	}
	return ParseDuration(text)
}

func (r *report) promoteFrom(e *Environment) v1alpha1.PromoteFrom {
	n := e.spec().get("promoteFrom")
	from := v1alpha1.PromoteFrom{
		Environment: n.get("environment").text(), Soak: v1alpha1.Duration(n.get("soak").text()),
		AllowDifferences: texts(n.get("allowDifferences")),
	}
	switch {
	case from.Environment == "":
	case from.Environment == e.Name:
		r.refuse(n.get("environment"), fault.New("an environment cannot be promoted from itself").Fix("name the stage before this one"))
	case e.spec().get("overrides").text() == string(v1alpha1.OverridesRefuse):
		r.refuse(n, fault.New("a promotion is stored as overrides, which this environment refuses").
			Fix("remove this, or overrides: refuse"))
	}
	return from
}

// Stage is what promoteFrom needs to know of an environment.
type Stage struct{ Tenant, Name, Stack, From string }

// CheckStages finds the faults of promoteFrom that show only beside other environments. Those of envs replace the stored ones.
func CheckStages(envs []*Environment, stored []Stage) Problems {
	r := &report{}
	r.stages(envs, stored)
	return r.list()
}

func (r *report) stages(envs []*Environment, stored []Stage) {
	all := map[[2]string]Stage{}
	for _, s := range stored {
		all[[2]string{s.Tenant, s.Name}] = s
	}
	for _, e := range envs {
		all[[2]string{e.Tenant, e.Name}] = Stage{e.Tenant, e.Name, e.Stack, e.PromoteFrom.Environment}
	}
	reported := map[Stage]bool{}
	for _, e := range envs {
		at, own := e.spec().get("promoteFrom", "environment"), all[[2]string{e.Tenant, e.Name}]
		source, exists := all[[2]string{e.Tenant, own.From}]
		if !exists || source == own || reported[own] {
			continue
		}
		if source.Stack != e.Stack {
			r.refuse(at, fault.New("%s runs stack %s", source.Name, source.Stack).Fix("name an environment of stack %s", e.Stack))
			continue
		}
		trail := []string{e.Name}
		for source.From != "" && !slices.Contains(trail, source.Name) {
			trail = append(trail, source.Name)
			source = all[[2]string{e.Tenant, source.From}]
		}
		if source != own {
			continue
		}
		for _, name := range trail {
			reported[all[[2]string{e.Tenant, name}]] = true
		}
		r.refuse(at, fault.New("cycle of promotions: %s from %s", strings.Join(trail, " from "), e.Name).
			Fix("remove promoteFrom from the first stage"))
	}
}
