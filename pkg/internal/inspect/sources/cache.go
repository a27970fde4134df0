package sources

import (
	"slices"
	"sync"
	"time"
)

// recent spares the diffs that follow one another their downloads. Only a digest that Flux has just shown may be looked up.
var recent = &cache{capacity: 32 << 20, idle: time.Minute}

// cache keeps the latest artifacts by digest, and empties when it is not used.
type cache struct {
	capacity int
	idle     time.Duration

	mu sync.Mutex
	// entries ends with the one that was used last.
	entries []entry
	emptier *time.Timer
}

type entry struct {
	digest string
	data   []byte
}

func (c *cache) get(digest string) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(e entry) bool { return e.digest == digest })
	if i < 0 {
		return nil, false
	}
	found := c.entries[i]
	c.use(found)
	return found.data, true
}

func (c *cache) put(digest string, data []byte) {
	if len(data) > c.capacity {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.use(entry{digest, data})
	size := 0
	for i, e := range slices.Backward(c.entries) {
		size += len(e.data)
		if size > c.capacity {
			c.entries = slices.Delete(c.entries, 0, i+1)
			return
		}
	}
}

func (c *cache) use(used entry) {
	c.entries = append(slices.DeleteFunc(c.entries, func(e entry) bool { return e.digest == used.digest }), used)
	if c.emptier == nil {
		c.emptier = time.AfterFunc(c.idle, c.empty)
	}
	c.emptier.Reset(c.idle)
}

func (c *cache) empty() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
