package sources

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// chain is a repository, and perhaps the HelmChart that reads it.
type chain struct {
	nodes []engine.Node
	shard string
	// needs names something that they read from their namespace, such as a login. It is empty if any namespace will do.
	needs string
	// key is the same for chains that may share a fetch.
	key string
	// lookOnly is set if only the revision is wanted.
	lookOnly bool
}

func readChain(nodes []engine.Node) (chain, error) {
	if len(nodes) == 0 {
		return chain{}, errors.New("it has no source")
	}
	c := chain{nodes: nodes}
	var tenant string
	for _, n := range nodes {
		var source struct {
			metav1.ObjectMeta `json:"metadata"`
			Spec              map[string]any `json:"spec"`
		}
		if err := json.Unmarshal(n.Spec, &source); err != nil {
			return chain{}, fmt.Errorf("reading %s: %w", n.ID, err)
		}
		spec, err := json.Marshal(source.Spec)
		if err != nil {
			return chain{}, fmt.Errorf("reading %s: %w", n.ID, err)
		}
		tenant = source.Labels[v1alpha1.LabelTenant]
		c.shard = source.Labels[render.LabelShard]
		c.needs = cmp.Or(c.needs, needs(source.Spec))
		c.key += fmt.Sprintln(n.ID.Kind(), c.shard, source.Annotations[v1alpha1.AnnotationCommit], string(spec))
	}
	if c.needs != "" || c.buildsChart() {
		c.key += tenant
	}
	return c, nil
}

// buildsChart reports whether Flux builds a chart from Git. For its dependencies, it uses the logins of the namespace's HelmRepositories.
func (c chain) buildsChart() bool {
	return len(c.nodes) > 1 && c.nodes[0].ID.Kind() == sourcev1.GitRepositoryKind
}

// needs goes by the names of fields, so that it also knows the references that Flux adds later.
func needs(spec map[string]any) string {
	for _, field := range slices.Sorted(maps.Keys(spec)) {
		inner, _ := spec[field].(map[string]any)
		switch {
		case strings.HasSuffix(strings.ToLower(field), "secretref"):
			return fmt.Sprint("the Secret ", inner["name"])
		case field == "serviceAccountName":
			return fmt.Sprint("the ServiceAccount ", spec[field])
		case field == "include":
			return "a GitRepository that it includes"
		}
		if found := needs(inner); found != "" {
			return found
		}
	}
	return ""
}
