package springconfig

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig/springtest"
)

const (
	// private stands wherever a value must not be quoted.
	private   = "hunter2"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  v: "
)

// site is a config server that lists alpha and beta, and a query for it.
type site struct {
	*springtest.Server
	fetcher
	query   model.ConfigQuery
	secrets map[string]map[string]string
}

func newSite(tb testing.TB, options springtest.Options) *site {
	s := &site{Server: springtest.Start(options), fetcher: shared}
	tb.Cleanup(s.Close)
	s.Commit("main", springtest.Files{
		"cluster.yml": "services: [beta, alpha]", "application.yml": "tag: v1",
		"alpha-prd.yml": "tag: v2", "deployment.yaml": configMap + "${tag}",
	})
	s.query = model.ConfigQuery{Server: s.URL, Namespace: "shop", TrustStore: "roots", ConfigRef: v1alpha1.ConfigRef{
		Application: "cluster", Profiles: "eu,prd", AppList: "services", File: "deployment.yaml",
	}}
	s.secrets = map[string]map[string]string{"roots": {"any": s.CA}}
	return s
}

func (s *site) write(name, text string) { s.Commit("main", springtest.Files{name: text}) }

func (s *site) listMany(count int) {
	lines := []string{"services:"}
	for i := range count {
		lines = append(lines, fmt.Sprintf("- app%03d", i))
	}
	s.write("cluster.yml", strings.Join(lines, "\n"))
}

// on answers the requests for one application.
func (s *site) on(application string, handle http.HandlerFunc) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		matched := strings.HasPrefix(r.URL.Path, "/"+application)
		if matched {
			handle(w, r)
		}
		return matched
	})
}

func (s *site) ask(ctx context.Context, applications ...string) (artifact.Answer, error) {
	return s.fetch(ctx, s.query, func(_ context.Context, name string) (map[string][]byte, error) {
		if s.secrets[name] == nil {
			return nil, fmt.Errorf("secrets %q not found", name)
		}
		data := map[string][]byte{}
		for key, value := range s.secrets[name] {
			data[key] = []byte(value)
		}
		return data, nil
	}, applications)
}

// gives wants each application with its value, as in alpha="v1".
func (s *site) gives(t *testing.T, want string, applications ...string) {
	t.Helper()
	answer, err := s.ask(t.Context(), applications...)
	var got []string
	for _, name := range slices.Sorted(maps.Keys(answer)) {
		_, value, _ := strings.Cut(string(answer[name]["ConfigMap/settings"]), `"v":`)
		value, _, _ = strings.Cut(value, `},"kind"`)
		got = append(got, name+"="+value)
	}
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %s (error: %v), want %s", got, err, want)
	}
}

// fails also holds the error to what is promised of all.
func (s *site) fails(t *testing.T, want string) {
	t.Helper()
	answer, err := s.ask(t.Context())
	if answer != nil || err == nil || !strings.HasPrefix(err.Error(), "application "+want) {
		t.Fatalf("got %d applications and the error %v, want %s", len(answer), err, want)
	}
	if text := err.Error(); strings.Contains(text, private) || strings.Contains(text, "127.0.0.1") || !strings.Contains(text, "; ") {
		t.Errorf("it quotes a value or an address, or gives no way out: %s", text)
	}
	if _, again := s.ask(t.Context()); fmt.Sprint(again) != err.Error() {
		t.Errorf("first %v, then %v", err, again)
	}
}

const both = `alpha="v2" beta="v1"`

func TestTheList(t *testing.T) {
	for list, want := range map[string]string{
		"":                                  both,
		"services: [gamma]":                 `gamma="v1"`,
		"services: alpha":                   `alpha="v2"`,
		"services: [beta, beta, 7, team/a]": `7="v1" beta="v1" team/a="v1"`,
		"services: ['${a}', '${x:${tag}}']\na: ${b}\nb: alpha": `alpha="v2" v1="v1"`,
	} {
		s := newSite(t, springtest.Options{})
		s.write("cluster-prd.yml", list)
		s.gives(t, want)
	}
}

func TestOnlyWhatIsNamedAndListedIsFetched(t *testing.T) {
	s := newSite(t, springtest.Options{})
	s.write("beta/deployment.yaml", "{")
	s.gives(t, `alpha="v2"`, "alpha", "gamma")
	s.gives(t, "", "gamma")
	s.query.AppList = ""
	s.gives(t, `cluster="v1"`)
}

func TestAPushDuringAFetchIsNotSeen(t *testing.T) {
	s := newSite(t, springtest.Options{})
	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".yaml") {
			s.write("application.yml", "tag: v3")
		}
		return false
	})
	s.gives(t, both)
	s.gives(t, `alpha="v2" beta="v3"`)
}

func TestLabelsWithoutACommit(t *testing.T) {
	s := newSite(t, springtest.Options{NoVersion: true})
	s.Commit("fix/a", s.Files("main"), "alpha-prd.yml")
	s.gives(t, both)
	s.query.Label = "fix/a"
	s.gives(t, `alpha="v1" beta="v1"`)
}

func TestTextThatIsMeantStays(t *testing.T) {
	for value, want := range map[string]string{
		`echo \${HOME} \${A:-${tag}}`: `"echo ${HOME} ${A:-v1}"`,
		`\${HOME} # not ${this}`:      `"${HOME}"`,
		"<n/a>":                       `"\u003cn/a\u003e"`,
		"123456789012345678901234567": "123456789012345678901234567",
	} {
		s := newSite(t, springtest.Options{})
		s.write("deployment.yaml", configMap+value)
		s.gives(t, "beta="+want, "beta")
	}
}

func TestBadAnswers(t *testing.T) {
	type arrange = func(*site)
	write := func(name, text string) arrange { return func(s *site) { s.write(name, text) } }
	list := func(text string) arrange { return write("cluster-prd.yml", text) }
	file := func(text string) arrange { return write("beta/deployment.yaml", text) }
	tag := func(text string) arrange { return write("beta.yml", "tag: '"+text+"'") }
	reply := func(application string, status int, body string, header ...string) arrange {
		return func(s *site) {
			s.on(application, func(w http.ResponseWriter, _ *http.Request) {
				if header != nil {
					w.Header().Set(header[0], header[1])
				}
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
			})
		}
	}
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	const inFile = "beta: deployment.yaml: line "
	for _, c := range []struct {
		want    string
		arrange arrange
	}{
		{"cluster: the server did not find its properties (404)", func(s *site) { s.query.Label = "gone" }},
		{"alpha: the server did not find other.yaml (404)", func(s *site) { s.query.File = "other.yaml" }},
		{"beta: the server answered 500", reply("beta", 500, private)},
		{"beta: the server answered 302 when asked for deployment.yaml; redirects",
			reply("beta", 302, "", "Location", "/alpha/prd/main/deployment.yaml")},
		{"cluster: the answer is empty", reply("cluster", 200, "")},
		{"cluster: the answer is empty", reply("cluster", 200, "{}")},
		{"cluster: the answer is empty", reply("cluster", 200, `{"propertySources":[{"source":{"services[0]":"alpha"`)},
		{"beta: the connection ended", reply("beta", 200, configMap+"a", "Content-Length", "999")},
		{"cluster: the connection ended", (*site).Shut},
		{"cluster: the server speaks plain HTTP", func(s *site) {
			s.query.Server = strings.Replace(newSite(t, springtest.Options{PlainHTTP: true}).URL, "http", "https", 1)
		}},
		{"cluster: the server did not answer within", func(s *site) { s.request = 20 * time.Millisecond; s.on("", hang) }},
		{"cluster: the server is too slow", func(s *site) { s.total = 100 * time.Millisecond; s.on("beta", hang) }},
		{"cluster: the server has no list services", write("cluster.yml", "")},
		{"cluster: the list services is empty", list("services: []")},
		{"cluster: services[0] is no application's name", list("services: alpha," + private)},
		{"cluster: services[1] is no application's name", list("services: [alpha, ../" + private + "]")},
		{"cluster: services[0] is no application's name", list("services: [{name: alpha}]")},
		{"cluster: services[1] is no application's name", list("services[0]: alpha\nservices[2]: beta")},
		{"cluster: services[0] has an unresolved placeholder", list("services: ['${a}']\na: ${a}${a}")},
		{"cluster: services lists more than 500", func(s *site) { s.listMany(501) }},
		{`cluster: the server could not decrypt the property "services[1]"`, list("services: [alpha, '{cipher}" + private + "']")},
		{`beta: the server could not decrypt the property "tag"`, func(s *site) {
			s.write("application.yml", "")
			tag("{cipher}" + private)(s)
		}},
		{`beta: the server could not decrypt the property "tag"`, tag("{cipher}" + private)}, // application.yml has one too
		{inFile + "6: the server could not decrypt a value", tag("<n/a>")},
		{inFile + "6: the placeholder ${port} is unresolved", file(configMap + "${port}")},
		{inFile + "6: the placeholder ${port} is unresolved", file(configMap + `\${port} ${port}`)},
		{inFile + "6: the placeholder ${port} is unresolved", file(configMap + "{a: ${port}}")},
		{inFile + "6: a property's value has an unresolved placeholder", tag("a${" + private + "}")},
		{"beta: deployment.yaml holds no object", file("")},
		{"beta: deployment.yaml holds no object", file("---\n# nothing\n---\nkind: List\nitems: []")},
		{inFile + "6: not valid YAML", tag(private + ": a: b")},
		{"beta: deployment.yaml: not valid YAML: an alias has no anchor", tag("*" + private)},
		{inFile + "6: a value does not fit its YAML tag", tag("!!int " + private)},
		{inFile + "6: a key must be text", tag("{{ " + private + " }}")},
		{inFile + "6: JSON has no such number", tag(".inf")},
		{inFile + "6: a NUL", file(configMap + "a\x00")},
		{inFile + "6: a NUL", file(configMap + `"\0"`)},
		{inFile + "6: values are nested deeper", file(configMap + "&a [*a, *a]")},
		{inFile + "6: with aliases expanded", file(configMap + "[&a " + strings.Repeat("x", 1<<19) + strings.Repeat(", *a", 9) + "]")},
		{inFile + "1: an object needs an apiVersion and a kind", file("<html>" + private + "</html>")},
		{inFile + "8: a Secret would be stored",
			file(configMap + "a\n---\napiVersion: v1\nkind: Secret\nstringData: {a: " + private + "}")},
		{"beta: the reply with deployment.yaml is larger than 1 MiB", file(strings.Repeat("#", maxReplyBytes+1))},
		{"app005: with it, the objects are larger than 8 MiB", func(s *site) {
			s.listMany(7)
			s.write("deployment.yaml", configMap+"[&a "+strings.Repeat("x", 1<<17)+strings.Repeat(", *a", 10)+"]")
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newSite(t, springtest.Options{})
			c.arrange(s)
			s.fails(t, c.want)
		})
	}
}

func TestTheFirstFaultByNameIsReported(t *testing.T) {
	s, sent := newSite(t, springtest.Options{}), make(chan struct{})
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch strings.Split(r.URL.Path, "/")[1] {
		case "alpha":
			<-sent
			http.NotFound(w, r)
		case "beta":
			w.WriteHeader(http.StatusBadGateway)
			_ = http.NewResponseController(w).Flush()
			sent <- struct{}{}
		default:
			return false
		}
		return true
	})
	s.fails(t, "alpha: the server did not find")
}

// hold keeps the requests for files waiting until release, and closes full once count of them wait.
func (s *site) hold(count int32) (full <-chan struct{}, release func()) {
	var waiting atomic.Int32
	reached, released := make(chan struct{}), make(chan struct{})
	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".yaml") {
			if waiting.Add(1) == count {
				close(reached)
			}
			<-released
		}
		return false
	})
	return reached, func() { close(released) }
}

func TestAFetchIsConcurrentWithinItsBound(t *testing.T) {
	s := newSite(t, springtest.Options{})
	s.listMany(50)
	full, release := s.hold(8)
	go func() { <-full; release() }()
	answer, err := s.ask(t.Context())
	if len(answer) != 50 || s.Peak() != 8 || s.Connections() != 8 || len(s.Requests()) != 101 {
		t.Errorf("%d applications (error: %v), %d at once, %d connections, %d requests",
			len(answer), err, s.Peak(), s.Connections(), len(s.Requests()))
	}
}

func TestASlowServerStarvesNoOther(t *testing.T) {
	slow, other := newSite(t, springtest.Options{}), newSite(t, springtest.Options{})
	slow.slots = newSlots(3, 4)
	other.slots = slow.slots
	slow.listMany(20)
	full, release := slow.hold(3)
	done := make(chan error)
	go func() { _, err := slow.ask(t.Context()); done <- err }()
	<-full
	other.gives(t, both)
	release()
	if err := <-done; err != nil || slow.Peak() != 3 || len(slow.slots.servers) != 0 {
		t.Errorf("%d at once (error: %v), and %d servers are remembered", slow.Peak(), err, len(slow.slots.servers))
	}
}

func BenchmarkFetch50(b *testing.B) {
	s := newSite(b, springtest.Options{})
	s.listMany(50)
	s.Intercept(func(http.ResponseWriter, *http.Request) bool { time.Sleep(20 * time.Millisecond); return false })
	timed := func(width int) time.Duration {
		s.width = width
		start := time.Now()
		if answer, err := s.ask(b.Context()); len(answer) != 50 {
			b.Fatalf("got %d applications (error: %v)", len(answer), err)
		}
		return time.Since(start)
	}
	var together, inTurn time.Duration
	for b.Loop() {
		together += timed(shared.width)
		b.StopTimer()
		inTurn += timed(1)
		b.StartTimer()
	}
	b.ReportMetric(float64(together)/float64(inTurn), "of-serial")
	b.ReportMetric(float64(s.Peak()), "peak-requests")
}
