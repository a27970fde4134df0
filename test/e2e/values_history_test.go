package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/test/harness"
)

// useEcho publishes a chart that only shows its values, and has maps among its defaults.
func useEcho(t *testing.T, env *harness.Env) {
	t.Helper()
	harness.Check(t, rig.PushChart(t.Context(), "testdata/echo", env.Name, ""))
	env.Sources["echo"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s", insecure: true}}`, rig.Registry, env.Name)
}

func echo(values string) string {
	return "{helm: {source: echo, chart: echo, version: 1.0.0, values: " + values + "}}"
}

func TestAnEmptiedMapIsAsOnAFreshInstall(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		useEcho(t, env)
		env.Components["app"] = echo("{security: {runAsUser: 2000}}")
		env.Deploy()
		env.Components["app"] = echo("{security: {runAsUser: 2000}}")
		env.Components["strict"] = echo("{closed: {policy: warn}}")
		env.Apply().Exits(harness.Done)
		env.Await("the schema's refusal", func(s harness.Status) bool {
			return strings.Contains(s.Component("strict").Message, "policy")
		})

		env.Components["app"] = echo("{security: {}}")
		env.Components["strict"] = echo("{closed: {}}")
		env.Deploy()
		equal[any](t, "security", env.Values("app")["security"], map[string]any{"runAsNonRoot": true})
		equal[any](t, "closed", env.Values("strict")["closed"], map[string]any{})
		env.Never("configmap/app", func(e harness.Event) bool { return !strings.Contains(e.Field("data.values"), "runAsNonRoot") })
	})
}

// randomMap has few keys, so that one set of values mostly meets the one before, and the chart's defaults.
func randomMap(random *rand.Rand, depth int) map[string]any {
	values := map[string]any{}
	for _, key := range []string{"a", "b", "c"} {
		if random.IntN(4) > 0 {
			values[key] = randomValue(random, depth)
		}
	}
	return values
}

func randomValue(random *rand.Rand, depth int) any {
	if depth > 0 && random.IntN(2) == 0 {
		return randomMap(random, depth-1)
	}
	leaves := []any{
		nil, map[string]any{}, map[string]any{}, []any{}, []any{nil, map[string]any{}, []any{}},
		[]any{map[string]any{"name": "x", "a": nil}}, "", "text", false,
	}
	return leaves[random.IntN(len(leaves))]
}

// givenValues are those in a HelmRelease's spec.
func givenValues(release harness.Event) map[string]any {
	values, found, _ := unstructured.NestedMap(release.Object, "spec", "values")
	if !found {
		return map[string]any{}
	}
	return values
}

func TestAnyHistoryOfValuesEndsAsAFreshInstall(t *testing.T) {
	const histories, steps = 3, 6
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SANDBOX_SEED"), "1"), 10, 64)
	harness.Check(t, err)
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		t.Logf("SANDBOX_SEED=%d", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		useEcho(t, env)
		written := map[string][]map[string]any{}
		for range steps {
			for i := range histories {
				name, values := fmt.Sprint("app", i), randomMap(random, 3)
				text, err := json.Marshal(values)
				harness.Check(t, err)
				env.Components[name] = echo(string(text))
				written[name] = append(written[name], values)
			}
			env.Deploy()
			for name, history := range written {
				equal(t, name+"'s values", givenValues(env.Live("helmrelease/"+name)), history[len(history)-1])
			}
		}

		for name := range written {
			env.Components["fresh-"+name] = env.Components[name]
		}
		env.Deploy()
		for name, history := range written {
			equal(t, "what Helm gave "+name, env.Values(name), env.Values("fresh-"+name))
			// Helm acts on whatever it sees, so no other values may be there even for a moment.
			env.First("helmrelease/fresh-"+name, harness.Ready)
			env.Never("helmrelease/"+name, func(e harness.Event) bool {
				for _, values := range history {
					if reflect.DeepEqual(givenValues(e), values) {
						return false
					}
				}
				return true
			})
		}
	})
}

func TestValuesTooLargeForKubernetesAreRefused(t *testing.T) {
	env := parallelEnv(t)
	env.Parameters["text"] = "{type: string, default: " + strings.Repeat("x", 900_000) + "}"
	env.Components["app"] = chart(`replicas: 0, one: "${{ params.text }}", two: "${{ params.text }}"`)
	for _, command := range []string{"apply", "validate"} {
		env.Stackbridge(command, "-f", env.File()).Exits(harness.BadInput).Says("component app", "too large", "helm.values")
	}

	env.Components["app"] = chart(`replicas: 0, one: "${{ params.text }}"`)
	env.Deploy()
	equal(t, "revisions", len(env.History()), 1)
}
