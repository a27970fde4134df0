package reload

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// SecretVersion is what is seen of one Secret.
type SecretVersion struct {
	Name string
	// Content stands for what it holds. It is empty unless the Secret is settled: it holds what it should.
	Content string
}

// SecretVersions has one for each Secret of the plan or the inventory, by name. That of the
// plan bridges the gap in which a Secret is replaced by one from another origin.
func SecretVersions(plan engine.Plan, inventory engine.Inventory, observed engine.Observations) []SecretVersion {
	found := map[string]SecretVersion{}
	for _, n := range plan.Nodes {
		if n.Kind == nodekind.Secret {
			found[n.ID.Name()] = SecretVersion{Name: n.ID.Name()}
		}
	}
	for id, e := range inventory.Of(nodekind.Secret) {
		if e.Removing {
			continue
		}
		seen, o := SecretVersion{Name: id.Name()}, observed[id]
		if e.Pending == "" && o.Receipt == e.Receipt && o.Presence == engine.Intact && o.Status == engine.Ready {
			seen.Content = o.SourceRevision
		}
		found[seen.Name] = seen
	}
	// Only Flux reads that.
	delete(found, model.ArtifactLogin)
	return slices.SortedFunc(maps.Values(found), func(a, b SecretVersion) int { return strings.Compare(a.Name, b.Name) })
}

// unsettled names the Secrets that a restart must wait for. One that a failed revision never made is not among them.
func (s State) unsettled(versions []SecretVersion) (secrets []string) {
	for _, seen := range versions {
		if seen.Content == "" && s.Contents[seen.Name] != "" {
			secrets = append(secrets, seen.Name)
		}
	}
	return secrets
}
