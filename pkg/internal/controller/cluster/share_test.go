package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// reshare gives each cluster to the server whose share has it, and counts those that were taken from a live one.
func reshare(t *testing.T, servers []string, clusters []store.Cluster) (next []store.Cluster, moved int) {
	t.Helper()
	var sizes []int
	for _, server := range servers {
		ours := share(server, servers, clusters)
		sizes = append(sizes, len(ours))
		for _, c := range ours {
			if c.Holder != server && slices.Contains(servers, c.Holder) {
				moved++
			}
			next = append(next, store.Cluster{Name: c.Name, Holder: server})
		}
	}
	names := map[string]bool{}
	for _, c := range next {
		names[c.Name] = true
	}
	if len(next) != len(clusters) || len(names) != len(clusters) || slices.Max(sizes)-slices.Min(sizes) > 1 {
		t.Fatalf("servers %v share %v as %v", servers, clusters, next)
	}
	return next, moved
}

func TestSharesAreEvenCompleteAndStable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		var servers []string
		for i := range 1 + random.IntN(4) {
			servers = append(servers, strconv.Itoa(i))
		}
		clusters := make([]store.Cluster, random.IntN(12))
		for i := range clusters {
			clusters[i] = store.Cluster{Name: fmt.Sprint("c", i), Holder: strconv.Itoa(random.IntN(6))}
		}
		clusters, _ = reshare(t, servers, clusters)
		if _, moved := reshare(t, servers, clusters); moved > 0 {
			t.Fatalf("%d of the even shares %v move", moved, clusters)
		}
		if _, moved := reshare(t, append(servers, "new"), clusters); moved > len(clusters)/(len(servers)+1) {
			t.Fatalf("%d of %v move for one new server", moved, clusters)
		}
	}
}

func TestAServerThatIsNotAnnouncedStillCountsItself(t *testing.T) {
	if got := share("a", nil, []store.Cluster{{Name: "local"}}); len(got) != 1 {
		t.Fatalf("its share is %v", got)
	}
}
