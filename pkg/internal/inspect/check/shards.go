package check

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// judgeShards has a finding for each shard that the Cluster names.
func (f *facts) judgeShards() (findings []finding) {
	shards := []string{f.spec.Shard}
	for _, grant := range f.spec.Shards {
		shards = append(shards, grant.Names...)
	}
	for _, shard := range slices.Compact(slices.Sorted(slices.Values(shards))) {
		if shard != "" {
			findings = append(findings, named("shard", f.judgeShard(shard)))
		}
	}
	return findings
}

func (f *facts) judgeShard(shard string) outcome {
	var names []string
	for _, p := range programs {
		c, ok := p.among(f.deployments.value, shard)
		if !ok || !c.runs() {
			return fail("no %s that runs serves shard %s", p.name, shard).
				fix("run one with --watch-label-selector=%s=%s, or correct the name in the Cluster", render.LabelShard, shard)
		}
		names = append(names, c.Name)
	}
	return pass("%s is served by %s", shard, strings.Join(names, ", "))
}
