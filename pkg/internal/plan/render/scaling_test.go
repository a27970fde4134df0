package render_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
)

// axes are the ways in which input grows.
var axes = []struct {
	name  string
	usual int
	input func(n int) string
}{
	{"components", 50, func(n int) string { return string(layered(n)) }},
	{"edges", 500, func(n int) string {
		// It takes 200 components to have room for them, and those cost more than the edges.
		var components strings.Builder
		for i := range 100 {
			fmt.Fprintf(&components, "a%d: {helm: {source: s}}, b%[1]d: {helm: {source: s}, dependsOn: [%s]}, ", i, each(n/100, "a#, "))
		}
		return stackOf("shop", components.String()) + environments(1)
	}},
	{"environments", 100, func(n int) string { return stackOf("shop", each(10, "c#: {helm: {source: s}}, ")) + environments(n) }},
	{"borrowers", 200, func(n int) string {
		return stackOf("shop", "a: {helm: {source: s}}") + environments(1) + each(n,
			document("Environment", "e#+", "stack: shop, borrow: {from: e#}"))
	}},
	{"values", 2000, func(n int) string { return withValues(each(n, "key#: {a: value}, ")) }},
	{"expressions", 1000, func(n int) string { return withValues(each(n, `key#: "${{ env.name }}", `)) }},
	{"different expressions", 100, func(n int) string { return withValues(each(n, `key#: "${{ env.name + '#' }}", `)) }},
	{"objects", 200, func(n int) string {
		return stackOf("shop",
			"a: {manifests: {objects: {"+each(n, "o#: {apiVersion: v1, kind: ConfigMap, data: {a: b}}, ")+"}}}") + environments(1)
	}},
	{"documents", 500, func(n int) string {
		return each(n, stackOf("s#", "a: {helm: {source: s}}")+document("Environment", "e#", "stack: s#"))
	}},
}

func document(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: stackbridge.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

func stackOf(name, components string) string {
	return document("Stack", name,
		`sources: {s: {oci: {url: "oci://registry.example.com/chart", ref: {tag: 1.0.0}}}}, components: {`+components+"}")
}

func environments(n int) string { return each(n, document("Environment", "e#", "stack: shop")) }

func withValues(values string) string {
	return stackOf("shop", "a: {helm: {source: s, values: {"+values+"}}}") + environments(1)
}

// each repeats text n times, with a count in place of # and the next count in place of #+.
func each(n int, text string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#+", strconv.Itoa(i+1)), "#", strconv.Itoa(i)))
	}
	return out.String()
}

type cost struct {
	time  time.Duration
	bytes uint64
}

// add does the work of an apply that needs no database: from YAML to each environment's plan and its diff.
func (c *cost) add(b *testing.B, input []byte) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	bundle, problems := model.Parse("", model.File{Data: input})
	envs, unresolved := bundle.Resolve(model.DefaultTimeout)
	if problems != nil || unresolved != nil {
		b.Fatal(problems, unresolved)
	}
	for _, env := range envs {
		diff.Plans(engine.Plan{}, plan(b, env))
	}
	c.time += time.Since(start)
	runtime.ReadMemStats(&after)
	c.bytes += after.TotalAlloc - before.TotalAlloc
}

// BenchmarkTenfold gives what ten times the input costs, as a multiple of the time and of the bytes allocated.
func BenchmarkTenfold(b *testing.B) {
	for _, axis := range axes {
		b.Run(axis.name, func(b *testing.B) {
			var usual, tenfold cost
			// No expression of one round may be found compiled in the next.
			fresh := func(n int) []byte {
				return []byte(strings.ReplaceAll(axis.input(n), "+ '", fmt.Sprintf("+ '%d-", time.Now().UnixNano())))
			}
			new(cost).add(b, fresh(10*axis.usual))
			for b.Loop() {
				usual.add(b, fresh(axis.usual))
				tenfold.add(b, fresh(10*axis.usual))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(usual.time.Seconds()*1000/float64(b.N), "usual-ms")
			b.ReportMetric(float64(usual.bytes>>10)/float64(b.N), "usual-KiB")
			b.ReportMetric(float64(tenfold.time)/float64(usual.time), "x-time")
			b.ReportMetric(float64(tenfold.bytes)/float64(usual.bytes), "x-bytes")
		})
	}
}
