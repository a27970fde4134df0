package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// BenchmarkHandover measures the time from a dependency turning Ready to its
// dependant being written, as one watcher of the cluster sees both.
func BenchmarkHandover(b *testing.B) {
	rig := start(b)
	links := []struct{ template, kind string }{{"chart", "helmrelease"}, {"overlay", "kustomization"}}
	var samples []time.Duration
	for b.Loop() {
		env := rig.NewEnv(b, harness.Direct)
		var chain []string
		previous := ""
		for i := range 5 {
			name, link := fmt.Sprint("link", i), links[i%len(links)]
			env.Components[name] = fmt.Sprintf("{extends: %s, dependsOn: [%s]}", link.template, previous)
			chain = append(chain, link.kind+"/"+name)
			previous = name
		}
		env.Deploy()
		for i, dependant := range chain[1:] {
			samples = append(samples, env.First(dependant).Time.Sub(env.First(chain[i], harness.Ready).Time))
		}
	}
	report(b, samples, 100*time.Millisecond)
}
