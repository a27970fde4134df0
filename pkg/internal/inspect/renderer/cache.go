package renderer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"k8s.io/utils/lru"
)

const (
	cacheSize = 4 * mib
	cacheLife = 10 * time.Minute
	// overhead is about what an entry or an answer takes besides its texts.
	overhead = 256
)

// cache keeps outputs in encoded form, so that each caller gets objects of its own.
type cache struct {
	limit int
	life  time.Duration

	mu      sync.Mutex
	size    int
	entries *lru.Cache
}

type entry struct {
	output  []byte
	answers []answer
	size    int
	expiry  *time.Timer
}

func newCache(limit int, life time.Duration) *cache {
	c := &cache{limit: limit, life: life}
	c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, value any) {
		e := value.(*entry)
		e.expiry.Stop()
		c.size -= e.size
	})
	return c
}

func keyOf(job Job) hash {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %d %q ", job.Artifact.Digest, job.Artifact.Revision, job.Revision, job.Cluster)
	sum.Write(job.Release)
	return hash(sum.Sum(nil))
}

// get asks the entry's queries again, because the cluster may have changed, and this caller may have other rights.
func (c *cache) get(ctx context.Context, key hash, read Reader) ([]byte, bool) {
	c.mu.Lock()
	value, ok := c.entries.Get(key)
	c.mu.Unlock()
	if !ok {
		return nil, false
	}
	e := value.(*entry)
	for _, before := range e.answers {
		data, err := read.ask(ctx, before.query)
		if err != nil || sha256.Sum256(data) != before.hash {
			return nil, false
		}
	}
	return e.output, true
}

func (c *cache) put(key hash, output []byte, answers []answer) {
	e := &entry{output: output, answers: answers, size: len(output) + overhead}
	for _, a := range answers {
		e.size += a.query.size() + overhead
	}
	if e.size > c.limit/2 {
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	e.expiry = time.AfterFunc(c.life, func() { c.remove(key) })
	c.entries.Remove(key)
	c.entries.Add(key, e)
	c.size += e.size
	for c.size > c.limit {
		c.entries.RemoveOldest()
	}
}

func (c *cache) remove(key hash) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Clear()
}
