package gitlayout_test

import (
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func TestAnEnvironmentIsSyncedOnItsShard(t *testing.T) {
	l := gitlayout.Layout{Cluster: "prod", Git: v1alpha1.GitDelivery{Path: "stackbridge", SourceRef: &v1alpha1.ObjectRef{}}}
	for shard, want := range map[string]int{"": 0, "blue": 2} {
		plan, err := render.Environment(&model.Resolved{Namespace: model.Namespace{Name: "dev"}, Shard: shard})
		if err != nil {
			t.Fatal(err)
		}
		var entries []engine.Entry
		for _, n := range plan.Nodes {
			entries = append(entries, engine.Entry{Node: n})
		}
		env := gitlayout.Environment{Tenant: "web", Name: "dev", Namespace: "dev"}
		files, err := l.Environment(env, sourcev1.GitRepositorySpec{}, entries, nil)
		if sync := string(files["sync/web--dev.yaml"]); err != nil || sync == "" ||
			strings.Count(sync, "sharding.fluxcd.io/key: "+shard) != want {
			t.Errorf("want %d objects on the shard %q, got %v and\n%s", want, shard, err, sync)
		} else if strings.Count(sync, sourcev1.SourceFinalizer) != 2-want {
			t.Errorf("want a finalizer on exactly the objects without a shard, got\n%s", sync)
		}
	}
}
