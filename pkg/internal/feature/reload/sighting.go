package reload

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Sighting is what is seen of one Secret.
type Sighting struct {
	Name string
	// Content stands for what it holds. It is empty unless the Secret is settled: it holds what it should.
	Content string
}

// Sightings has one for each Secret of the plan or the inventory, by name. That of the
// plan bridges the gap in which a Secret is replaced by one from another origin.
func Sightings(plan rollout.Plan, inventory rollout.Inventory, observed map[rollout.ID]rollout.Observation) []Sighting {
	found := map[string]Sighting{}
	for _, n := range plan.Nodes {
		if n.Kind == rollout.KindSecret {
			found[n.ID.Name()] = Sighting{Name: n.ID.Name()}
		}
	}
	for id, e := range inventory.Of(rollout.KindSecret) {
		if e.Removing {
			continue
		}
		seen, o := Sighting{Name: id.Name()}, observed[id]
		if e.Due == "" && o.Follows == e.Receipt && o.Presence == rollout.Intact && o.Verdict == rollout.Ready {
			seen.Content = o.Revision
		}
		found[seen.Name] = seen
	}
	// Only Flux reads that.
	delete(found, model.ArtifactLogin)
	return slices.SortedFunc(maps.Values(found), func(a, b Sighting) int { return strings.Compare(a.Name, b.Name) })
}

// unsettled names the Secrets that a restart must wait for. One that a failed revision never made is not among them.
func (s State) unsettled(sightings []Sighting) (secrets []string) {
	for _, seen := range sightings {
		if seen.Content == "" && s.Contents[seen.Name] != "" {
			secrets = append(secrets, seen.Name)
		}
	}
	return secrets
}
