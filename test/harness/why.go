package harness

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Finding is what tests read of one that "stackbridge why" gives.
type Finding struct {
	Reason, Summary, Next string
	Components            []string
	Evidence              []struct{ Object, Message string }
	Revision              int
	Stored                bool
}

// Trail is the evidence, with one object a line.
func (f Finding) Trail() string {
	var text strings.Builder
	for _, e := range f.Evidence {
		fmt.Fprintf(&text, "%s: %s\n", e.Object, e.Message)
	}
	return text.String()
}

// Why runs "stackbridge why", and returns each component's first finding. That of the whole environment has the key "".
func (e *Env) Why(flags ...string) map[string]Finding {
	e.tb.Helper()
	var reply struct{ Findings []Finding }
	why := e.Stackbridge(append([]string{"why", e.Name, "-o", "json"}, flags...)...).Exits(Done)
	Check(e.tb, json.Unmarshal([]byte(why.Stdout()), &reply))
	found := map[string]Finding{}
	for _, f := range slices.Backward(reply.Findings) {
		for _, component := range f.Components {
			found[component] = f
		}
		if len(f.Components) == 0 {
			found[""] = f
		}
	}
	return found
}

// UseFaults adds the source "faults", whose chart "faults" 1.0.0 goes wrong as its values say.
func (e *Env) UseFaults() {
	e.tb.Helper()
	Check(e.tb, e.rig.PushChart(e.tb.Context(), filepath.Join(e.rig.Dir, "testdata", "faults"), e.Name, "1.0.0"))
	e.Sources["faults"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s", insecure: true}}`, e.rig.Registry, e.Name)
}

// Follow runs the end of a next step in a shell, from the given words on, as a person would paste it. It must succeed.
func (e *Env) Follow(next, from string) {
	e.tb.Helper()
	at := strings.LastIndex(next, from)
	if at < 0 {
		e.tb.Fatalf("the next step has no %q: %s", from, next)
	}
	path := filepath.Dir(e.Server.Program()) + ":" + e.rig.BinDir
	e.Start("/bin/sh", "-c", `PATH="$0:$PATH"; `+next[at:], path).Exits(Done)
}
