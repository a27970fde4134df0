package rendered

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// upgraded is the change of an environment whose ConfigMap gets data, in which NAME and SPACE stand for its own words.
func upgraded(t testing.TB, name, namespace, data string) v1alpha1.RenderedChange {
	data = strings.NewReplacer("NAME", name, "SPACE", namespace).Replace(data)
	chart := func(version, data string) Side {
		sum := ", annotations: {checksum/config: " + digest(name+version) + "}"
		return sideIn(t, name, namespace, deployment("image: 'app:"+version+"'")+configMap("c"+sum, data))
	}
	change := Compare(chart("1", ""), chart("2", data), nil)
	change.Component = "api"
	return change
}

func TestGroup(t *testing.T) {
	for name, c := range map[string]struct {
		// Each is a name, a namespace and a value.
		environments []string
		want         []string
	}{
		"names": {[]string{"dev a NAME.io", "prod b NAME.io"}, []string{`dev, prod "<environment>.io"`}},
		"namespaces": {
			[]string{"dev dev db.SPACE", "qa qa db.SPACE", "prod shop db.SPACE"}, []string{`dev, qa, prod "db.<namespace>"`},
		},
		"alone":           {[]string{"dev a NAME.io"}, []string{`dev "dev.io"`}},
		"within words":    {[]string{"dev a NAMEice", "prod b NAMEice"}, []string{`dev "device"`, `prod "prodice"`}},
		"by chance":       {[]string{"dev a dev-tools.NAME", "qa b dev-tools.NAME"}, []string{`dev, qa "dev-tools.<environment>"`}},
		"one way or none": {[]string{"prod a NAME", "dev b NAME", "qa c prod"}, []string{`prod, dev "<environment>"`, `qa "prod"`}},
		"the largest":     {[]string{"a1 a1 p", "b1 b1 q", "c1 c1 q"}, []string{`b1, c1 "q"`, `a1 "p"`}},
		"digests": {
			[]string{"a1 a1 " + digest("a"), "b1 b1 " + digest("b")}, []string{`a1 "` + digest("a") + `"`, `b1 "` + digest("b") + `"`},
		},
		"words of JSON": {[]string{"path a NAME", "to b NAME"}, []string{`path, to "<environment>"`}},
	} {
		t.Run(name, func(t *testing.T) {
			changes := mapItems(c.environments, func(e string) v1alpha1.RenderedChange {
				words := strings.Fields(e)
				return upgraded(t, words[0], words[1], "k: "+words[2])
			})
			expect(t, mapItems(Group(changes), func(c v1alpha1.RenderedChange) string {
				return Where(c.Environments) + " " + string(c.Objects[1].Fields[0].To)
			}), c.want...)
		})
	}
}

func TestAnExceptionHasOnlyItsDifferences(t *testing.T) {
	const usual = "host: NAME.io, level: info, size: s"
	other := upgraded(t, "dev", "dev", usual)
	other.Component = "web"
	outline := Outline(Group([]v1alpha1.RenderedChange{
		upgraded(t, "prod", "prod", "host: NAME.io, level: warn"), other, upgraded(t, "dev", "dev", usual), upgraded(t, "qa", "qa", usual),
	}))
	expect(t, mapItems(outline, func(c Component) string { return fmt.Sprint(c.Name, len(c.Parts)) }), "api2", "web1")
	exception := outline[0].Parts[1]
	expect(t, told(exception), `ConfigMap/c + data.level: "warn"`)
	expect(t, exception.Without, "ConfigMap/c: data.size changed")
	if !exception.Relative || exception.Notes != nil || exception.Where() != "prod" {
		t.Errorf("got %+v", exception)
	}
}

func TestAnExceptionShowsHowANewObjectDiffers(t *testing.T) {
	install := func(name, size string) v1alpha1.RenderedChange {
		return Compare(Side{}, sideIn(t, name, name, configMap("c", "host: "+name+".io, size: "+size)), nil)
	}
	parts := Outline(Group([]v1alpha1.RenderedChange{install("dev", "s"), install("prod", "l")}))[0].Parts
	expect(t, told(parts[0]), "ConfigMap/c created")
	expect(t, told(parts[1]), `ConfigMap/c is created with other values ~ data.size: "s" -> "l"`)
}

func TestANoteOfManyObjectsIsSaidOnceUnlessItIsGrave(t *testing.T) {
	var change v1alpha1.RenderedChange
	for _, name := range []string{"a", "b", "c", "d"} {
		change.Notes = append(change.Notes,
			v1alpha1.Note{Reason: v1alpha1.NoteRestart, Object: name, Message: "restarts"},
			v1alpha1.Note{Reason: v1alpha1.NoteClaim, Object: name, Message: "goes"})
	}
	expect(t, mapItems(partOf(change).Notes, NoteText),
		"each of 4 objects (a, b, c and 1 more): restarts", "a: goes", "b: goes", "c: goes", "d: goes")
}

func TestRecord(t *testing.T) {
	for r, want := range map[v1alpha1.TrackRecord]string{
		{}:          "6.7.0 has run nowhere yet",
		{Failed: 1}: "6.7.0 has failed in 1 environment, and has been Ready in none",
		{Ready: 12, Failed: 1, MedianSeconds: 40}: "6.7.0 has been Ready in 12 environments, typically after 40s, and has failed in 1",
	} {
		expect(t, []string{record(v1alpha1.RenderedChange{To: "6.7.0", Record: &r})}, want)
	}
}

// BenchmarkFleet compares and groups an upgrade of twelve objects that read a Secret, in 100 environments.
func BenchmarkFleet(b *testing.B) {
	var sides [][2]Side
	for i := range 100 {
		name := fmt.Sprint("env-", i)
		side := func(version string) Side {
			s := withSecret(b, "s3cret-of-"+name, func(value string) (objects string) {
				for _, part := range []string{"api", "web", "worker", "cache"} {
					labels := "{helm.sh/chart: shop-" + version + ", app.kubernetes.io/name: " + part + ", managed-by: Helm}"
					metadata := part + ", labels: " + labels
					objects += configMap(metadata, "host: "+name+".io, login: "+value) +
						doc("v1", "Service", metadata, "spec: {ports: [{name: http, port: 80, targetPort: http}], selector: {app: a}}") +
						doc("apps/v1", "Deployment", metadata, "spec: {template: {metadata: {labels: "+labels+"}, spec: {"+
							"containers: [{name: a, image: 'app:"+version+"', args: [--port=80, --level=info], "+
							"env: [{name: A, value: a}, {name: B, value: b}], "+
							"readinessProbe: {httpGet: {path: /readyz, port: http}}, resources: {requests: {cpu: 1m, memory: 16Mi}}}]}}}")
				}
				return objects
			})
			s.Environment.Name = name
			return s
		}
		sides = append(sides, [2]Side{side("1"), side("2")})
	}
	for b.Loop() {
		if got := Group(mapItems(sides, func(s [2]Side) v1alpha1.RenderedChange { return Compare(s[0], s[1], nil) })); len(got) != 1 {
			b.Fatalf("%d groups", len(got))
		}
	}
}
