package model

import (
	"slices"
	"testing"
)

func sharded(cluster, env string) input {
	return component("helm: {" + chart + "}").withCluster("tenants: [default]\n" + cluster).withEnv(env)
}

func TestTheClusterGivesAShardOrAChoice(t *testing.T) {
	const choice = "shard: all\nshards: [{tenants: [other], names: [x]}, {tenants: [default], names: [a, b]}, {tenants: ['*'], names: [y]}]"
	for _, test := range []struct{ cluster, env, want string }{
		{"", "", ""},
		{"shard: all", "", "all"},
		{"shard: all", "shard: all", "all"},
		{"shard: all\nshards: [{tenants: [other], names: [x]}]", "", "all"},
		{"shard: all\nshards: [{tenants: ['*'], names: ['', a]}]", "", ""},
		{choice, "", "a"},
		{choice, "shard: b", "b"},
	} {
		if got := sharded(test.cluster, test.env).resolve(t).Shard; got != test.want {
			t.Errorf("%q and %q give the shard %q, want %q", test.cluster, test.env, got, test.want)
		}
	}
	refusals(t, map[string]input{
		"does not give the tenant default the shard a;":     sharded("", "shard: a"),
		"does not give the tenant default the shard x;":     sharded(choice, "shard: x"),
		"does not give the tenant default the shard y;":     sharded(choice, "shard: y"),
		"does not give the tenant default the shard all;":   sharded(choice, "shard: all"),
		`spec.shard: "a/b" is not a label value`:            sharded(choice, "shard: a/b"),
		`spec.shard: "-a" is not a label value`:             sharded("shard: -a", "shard: a"),
		`spec.shards[0].names[0]: "a b" is not a label`:     sharded("shards: [{tenants: [default], names: [a b]}]", "shard: a"),
		"spec.shards[0].names: is empty; name at least one": sharded("shards: [{tenants: [default], names: []}]", ""),
	})
}

// A change of rights is what revises an environment, and what is checked for a shard that is still in use.
func TestOnlyATenantsOwnShardsAreAmongItsRights(t *testing.T) {
	rights := func(shards string) []string {
		return parse(t, document("Cluster", "name: local", "shards: "+shards)).Clusters[0].Rights("web")
	}
	before := rights("[{tenants: [web], names: [a, b]}]")
	for shards, same := range map[string]bool{
		"[{tenants: [web], names: [a, b]}, {tenants: ['*'], names: [c]}]": true,
		"[{tenants: [web], names: [b, a]}]":                               false,
		"[{tenants: [web], names: [a]}]":                                  false,
	} {
		if after := rights(shards); slices.Equal(before, after) != same {
			t.Errorf("%s gives %q, after %q", shards, after, before)
		}
	}
}
