//go:build !linux

package renderer

import (
	"os"
	"runtime/metrics"
	"time"
)

func executable() (string, error) { return os.Executable() }

func containerMemory() int64 { return 0 }

// confine watches the memory, because only Linux enforces a limit on it.
func confine(memory int64) error {
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			metrics.Read(heap)
			if heap[0].Value.Uint64() > uint64(memory) {
				panic("out of memory")
			}
		}
	}()
	return nil
}

// processorTime takes all the time that passes for that of the process.
func processorTime(int) time.Duration { return time.Duration(time.Now().UnixNano()) }
