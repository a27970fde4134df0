package sources

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func TestSourcesThatAreReadyAreOnlyRead(t *testing.T) {
	c := newCluster(t)
	c.release(chartOf("shop", "dev", ""), "")
	c.must(c.fetch("shop", "dev", ""))
	c.hasMade(0)
}

func TestOtherSourcesAreCopied(t *testing.T) {
	for name, prepare := range map[string]func(*cluster){
		"failed":       func(c *cluster) { c.release(chartOf("shop", "dev", ""), "it is down") },
		"another spec": func(c *cluster) { c.release(chartOf("shop", "dev", "login"), "") },
		"lost by a restart": func(c *cluster) {
			c.release(chartOf("shop", "dev", ""), "")
			serve := c.serve
			c.serve = func(w http.ResponseWriter, r *http.Request) {
				if !strings.Contains(r.URL.Path, namePrefix) {
					w.WriteHeader(http.StatusNotFound)
				}
				serve(w, r)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			prepare(c)
			c.must(c.fetch("shop", "dev", ""))
			c.hasMade(2)
			c.holds("charts-1", "charts-2")
		})
	}
}

func TestCopiesKeepOnlyTheShardsLabel(t *testing.T) {
	c := newCluster(t)
	c.must(c.fetch("shop", "dev", ""))
	for _, obj := range c.made {
		labels := slices.Sorted(maps.Keys(obj.GetLabels()))
		if !slices.Equal(labels, []string{render.LabelShard, labelExpires}) || expiry(obj).IsZero() || obj.GetNamespace() != "dev" {
			t.Errorf("%s/%s has the labels %v", obj.GetNamespace(), obj.GetName(), obj.GetLabels())
		}
	}
	if read := c.made[1].(*sourcev1.HelmChart).Spec.SourceRef.Name; read != c.made[0].GetName() {
		t.Errorf("the chart reads %s", read)
	}
}

func TestEqualChainsAreFetchedOnce(t *testing.T) {
	for _, login := range []string{"", "login"} {
		c := newCluster(t)
		c.must(errors.Join(c.fetchMany(login)...))
		c.hasMade(2)

		c = newCluster(t)
		c.answer = func(obj client.Object) string {
			if _, isChart := obj.(*sourcev1.HelmChart); isChart {
				return "invalid chart reference: no chart name found in " + obj.GetNamespace() + "/" + obj.GetName()
			}
			return ""
		}
		for _, err := range c.fetchMany(login) {
			c.fails(err, "chart web 1.0.0: invalid chart reference: no chart name found in charts-2")
		}
		c.hasMade(2)
		c.holds()
	}
}

func TestALoginServesOnlyItsTenant(t *testing.T) {
	c := newCluster(t)
	c.answer = func(obj client.Object) string {
		if obj.GetNamespace() != "dev" {
			return "401 Unauthorized"
		}
		return ""
	}
	c.fails(c.fetch("shop", "stale", "login"), "401 Unauthorized")
	c.must(c.fetch("shop", "dev", "login"))
	c.fails(c.fetch("search", "other", "login"), "401 Unauthorized")
	c.fails(c.fetch("shop", "", "login"), "needs the Secret login, which does not exist before the environment's first release")
	c.holds()
}

func TestAHostThatHangsIsWaitedForOnce(t *testing.T) {
	c := newCluster(t)
	c.answer = func(client.Object) string { return "failed to fetch Helm repository index: context deadline exceeded" }
	for _, err := range c.fetchMany("login") {
		c.fails(err, "context deadline exceeded")
	}
	c.hasMade(1)
}

func TestAChartFromGitServesOnlyItsTenant(t *testing.T) {
	c := newCluster(t)
	for _, tenant := range []string{"shop", "shop", "search"} {
		nodes := chartOf(tenant, tenant, "")
		nodes[0].ID = "GitRepository/charts-1"
		_, err := c.fetcher.Fetch(t.Context(), tenant, nodes)
		c.must(err)
	}
	c.hasMade(4)
}

func TestNewEnvironmentsShareATemporaryNamespace(t *testing.T) {
	c := newCluster(t)
	c.must(c.fetch("shop", "", ""))
	other := chartOf("shop", "", "")
	other[1].Spec = []byte(strings.Replace(string(other[1].Spec), "1.0.0", "2.0.0", 1))
	_, err := c.fetcher.Fetch(t.Context(), "", other)
	c.must(err)
	c.hasMade(5)
	c.holds(c.made[4].GetNamespace())
	c.fetcher.Close()
	c.holds()
}

func TestSilenceIsWaitedForOnce(t *testing.T) {
	c := newCluster(t)
	c.answer = nil
	c.fetcher.patience = 0
	c.fails(c.fetch("shop", "dev", ""), "no source-controller has answered on shard blue")
	c.fails(c.fetch("shop", "dev", "login"), "no source-controller has answered on shard blue")
	c.hasMade(1)
	c.holds()
}

func TestACancelledFetchLeavesNothing(t *testing.T) {
	c := newCluster(t)
	ctx, cancel := context.WithCancel(t.Context())
	c.answer = func(client.Object) string {
		cancel()
		return ""
	}
	_, err := c.fetcher.Fetch(ctx, "dev", chartOf("shop", "dev", ""))
	c.fails(err, context.Canceled.Error())
	c.hasMade(1)
	c.holds()
	// The next caller does not inherit the cancellation.
	c.must(c.fetch("shop", "dev", ""))
}

func TestChartsWaitForFluxToSeeTheirRepository(t *testing.T) {
	c := newCluster(t)
	c.answer = func(obj client.Object) string {
		if _, isChart := obj.(*sourcev1.HelmChart); isChart {
			return "no artifact available for HelmRepository source '" + c.made[0].GetName() + "'"
		}
		return ""
	}
	c.fetcher.patience = 20 * firstPoll
	c.fails(c.fetch("shop", "dev", ""), "within 400ms")
}
