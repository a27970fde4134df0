package renderer

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// A random text shows whether an output was rendered anew.
const random = "{{ randAlpha 30 }}"

func TestEqualJobIsCached(t *testing.T) {
	job := chartJob(saying(random), "{}")
	first := succeeds(t, shared, job, nil)
	cached := said(first)
	first.Objects[0].Object["data"] = nil

	for name, change := range map[string]func(*Job){
		"release":      func(j *Job) { j.Release = chartJob(nil, "releaseName: other").Release },
		"artifact":     func(j *Job) { j.Artifact = chartJob(saying(random+" "), "{}").Artifact },
		"its revision": func(j *Job) { j.Artifact.Revision = "other" },
		"version":      func(j *Job) { j.Cluster.Version = "v1.35.0" },
		"APIs":         func(j *Job) { j.Cluster.APIs = nil },
		"revision":     func(j *Job) { j.Revision = 2 },
		"again":        func(j *Job) { j.Again = true },
	} {
		other := job
		change(&other)
		if said(succeeds(t, shared, other, nil))[:30] == cached {
			t.Errorf("a change of %s gives the cached output", name)
		}
	}
	equal(t, said(succeeds(t, shared, job, nil)), cached)
}

func TestCacheAsksTheCallersReader(t *testing.T) {
	job := chartJob(saying(random+`{{ $_ := lookup "v1" "ConfigMap" "a" "b" }}`), "{}")
	with := func(data string) string {
		return said(succeeds(t, shared, job, holding(map[string]string{"ConfigMap/a/b": data})))
	}
	first := with("a: 1")
	equal(t, with("a: 1"), first)
	fails(t, shared, job, func(context.Context, Query) (json.RawMessage, error) { return nil, errors.New("forbidden") }, "forbidden")
	equal(t, with("a: 1"), first)
	equal(t, with("a: 2") == first, false)
}

func TestOutputThatReadASecretIsNotCached(t *testing.T) {
	r := own(t, patient)
	cluster := holding(map[string]string{"Secret/shop/s": "data: {values.yaml: e30=}", "Secret/shop/": "items: []"})
	succeeds(t, r, chartJob(saying(`{{ lookup "v1" "Secret" "shop" "" }}`), "{}"), cluster)
	succeeds(t, r, chartJob(nil, "valuesFrom: [{kind: Secret, name: s}]"), cluster)
	equal(t, r.cache.entries.Len(), 0)
}

func TestCacheDropsWhatWasUsedLeast(t *testing.T) {
	c := newCache(3*(1000+overhead), time.Hour)
	defer c.clear()
	has := func(key byte) bool {
		_, ok := c.get(t.Context(), hash{key}, nil)
		return ok
	}
	for _, key := range []byte{1, 2, 3, 3} {
		c.put(hash{key}, make([]byte, 1000), nil)
	}
	has(1)
	c.put(hash{4}, make([]byte, 1000), nil)
	c.put(hash{5}, make([]byte, 3000), nil)
	equal(t, []bool{has(1), has(2), has(3), has(4), has(5)}, []bool{true, false, true, true, false})
}

func TestCacheEntryExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(cacheSize, cacheLife)
		c.put(hash{}, []byte("a"), nil)
		equal(t, c.entries.Len(), 1)
		// This clock is not the real one.
		<-time.After(cacheLife + time.Second)
		synctest.Wait()
		equal(t, c.entries.Len()+c.size, 0)
	})
}
