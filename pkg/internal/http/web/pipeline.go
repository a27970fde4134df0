package web

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
)

// mostInStage bounds the components that a stage lists. The matrix has them all.
const mostInStage = 5

// pipeline has the stages that follow from one first stage, by their distance from it.
type pipeline [][]stage

type stage struct {
	v1alpha1.EnvironmentStatus
	// Runs has the components that differ along the pipeline, and More counts those that are left out.
	Runs []stageComponent
	More int
}

type stageComponent struct{ Name, Version string }

// pipelinesOf leaves out the environments that neither have a source nor are one.
func pipelinesOf(all []v1alpha1.EnvironmentStatus, running map[string]v1alpha1.EnvironmentVersions) (pipelines []pipeline) {
	shown, targets := map[string]bool{}, map[string][]stage{}
	for _, s := range all {
		shown[s.Name] = true
		if s.Promotion != nil {
			targets[s.Promotion.From] = append(targets[s.Promotion.From], stage{EnvironmentStatus: s})
		}
	}
	for _, s := range all {
		// One whose source is missing comes first too.
		if s.Promotion == nil && targets[s.Name] == nil || s.Promotion != nil && shown[s.Promotion.From] {
			continue
		}
		var p pipeline
		for column := []stage{{EnvironmentStatus: s}}; len(column) > 0; {
			p = append(p, column)
			column = nil
			for _, source := range p[len(p)-1] {
				column = append(column, targets[source.Name]...)
			}
		}
		p.addVersions(running)
		pipelines = append(pipelines, p)
	}
	return pipelines
}

func (p pipeline) addVersions(running map[string]v1alpha1.EnvironmentVersions) {
	first, differing := map[string]string{}, map[string]bool{}
	for _, s := range slices.Concat(p...) {
		for _, c := range running[s.Name].Components {
			if version, seen := first[c.Name]; !seen {
				first[c.Name] = versionText(c)
			} else if version != versionText(c) {
				differing[c.Name] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(differing))
	names = names[:min(len(names), mostInStage)]
	for _, column := range p {
		for i, s := range column {
			column[i].More = len(differing) - len(names)
			for _, c := range running[s.Name].Components {
				if slices.Contains(names, c.Name) {
					column[i].Runs = append(column[i].Runs, stageComponent{c.Name, versionText(c)})
				}
			}
		}
	}
}

// versionText has the versions of a component's images, and then that of its chart or source.
func versionText(c v1alpha1.RunningComponent) string {
	var versions []string
	for _, r := range c.MainImages() {
		if r.Use != v1alpha1.ImageOutgoing {
			versions = append(versions, imageref.Parse(r.Image).Version())
		}
	}
	slices.Sort(versions)
	text := strings.Join(slices.Compact(versions), ", ")
	if text != "" && c.Version != "" {
		return text + " (" + c.Version + ")"
	}
	return text + c.Version
}

// Approvers names those who have approved the revision that waits.
func (s stage) Approvers() (names []string) {
	for _, a := range s.Gate.Waiting.Approvals {
		names = append(names, a.By)
	}
	return names
}

// Missing counts the approvals that the revision which waits still needs.
func (s stage) Missing() int { return max(0, s.Gate.Approvals-len(s.Gate.Waiting.Approvals)) }
