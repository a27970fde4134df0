package cluster

import (
	"cmp"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// share returns the clusters that one server is to run. Every server works
// out the same shares, which differ by one cluster at most, and move as few as they can.
func share(server string, others []string, clusters []store.Cluster) []store.Cluster {
	servers := slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(others), server))))
	shares := map[string][]store.Cluster{}
	byLoad := func(a, b string) int { return cmp.Compare(len(shares[a]), len(shares[b])) }

	var free []store.Cluster
	for _, c := range clusters {
		if slices.Contains(servers, c.Holder) {
			shares[c.Holder] = append(shares[c.Holder], c)
		} else {
			free = append(free, c)
		}
	}
	for _, c := range free {
		least := slices.MinFunc(servers, byLoad)
		shares[least] = append(shares[least], c)
	}
	for {
		least, most := slices.MinFunc(servers, byLoad), slices.MaxFunc(servers, byLoad)
		last := len(shares[most]) - 1
		if last <= len(shares[least]) {
			return shares[server]
		}
		shares[least] = append(shares[least], shares[most][last])
		shares[most] = shares[most][:last]
	}
}
