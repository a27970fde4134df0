package faults

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// play makes up a history, in which each call is one position.
type play struct {
	history
	position int64
}

var (
	namespace = ref{frame, "namespace"}
	chart     = ref{source, "chart"}
)

func (p *play) now() int64 { p.position++; return p.position }

func (p *play) live(r ref) state { return p.at(p.position)[r] }

func (p *play) see(s state) {
	s.Position = p.now()
	p.States = append(p.States, s)
}

func (p *play) write(wanted versions) *write {
	w := write{Wanted: wanted, Sent: p.now(), Acknowledged: true}
	if wanted != nil {
		w.Stored = len(p.Writes) + 1
	}
	p.Writes = append(p.Writes, w)
	return &p.Writes[len(p.Writes)-1]
}

func (p *play) done() *verdict {
	v := verdict{Write: len(p.Writes), Position: p.now(), Branch: map[string]int{}}
	for name, version := range p.Writes[v.Write-1].Wanted {
		v.Branch[name+".yaml"] = version
	}
	p.Verdicts = append(p.Verdicts, v)
	return &p.Verdicts[len(p.Verdicts)-1]
}

func (p *play) spec(r ref, version int) {
	s := state{ref: r, UID: r.Name, Generation: p.live(r).Generation + 1, Version: version}
	if r.Role == release {
		s.Source = chart.Name
	}
	p.see(s)
}

func (p *play) ready(r ref, ready bool) {
	s := p.live(r)
	s.Ready = ready
	p.see(s)
}

func (p *play) deploy(version int, names ...string) {
	for _, name := range names {
		p.spec(ref{release, name}, version)
		p.spec(ref{workload, name}, version)
		p.ready(ref{workload, name}, true)
		p.ready(ref{release, name}, true)
	}
}

func (p *play) delete(r ref, gone bool) {
	s := p.live(r)
	s.Deleting = true
	s.Gone = gone
	p.see(s)
}

func (p *play) remove(names ...string) {
	for _, name := range names {
		p.delete(ref{release, name}, false)
		p.delete(ref{workload, name}, true)
		p.delete(ref{release, name}, true)
	}
}

// deployed has db, api and web Ready at version 1.
func deployed() *play {
	p := &play{history: history{Git: true}}
	p.write(versions{"db": 1, "api": 1, "web": 1})
	p.spec(namespace, 0)
	p.spec(chart, 0)
	p.deploy(1, "db", "api", "web")
	p.done()
	return p
}

func TestEachCheckPassesASoundHistory(t *testing.T) {
	p := deployed()
	// A superseded write's release lands late, when its dependency has moved on.
	p.write(versions{"db": 1, "api": 2, "web": 1})
	p.write(versions{"db": 3, "api": 2})
	p.spec(ref{release, "db"}, 3)
	p.deploy(2, "api")
	p.deploy(3, "db")
	p.remove("web")
	// Flux is in a periodic run at the verdict.
	p.ready(ref{release, "api"}, false)
	p.done()
	// Of two writes with unknown outcomes, one has taken effect.
	*p.write(nil) = write{Wanted: versions{"db": 4, "api": 2}, Sent: p.position, Stored: 3}
	p.write(versions{"db": 5, "api": 2}).Acknowledged = false
	p.write(nil)
	p.remove("api", "db")
	p.delete(chart, true)
	p.delete(namespace, true)
	p.done()

	for _, check := range checks {
		if f := check.judge(p.history); len(f.faults) > 0 || f.examined == 0 {
			t.Errorf("%s: %+v", check.promise, f)
		}
	}
}

func TestEachCheckCanFail(t *testing.T) {
	all := func(version int) versions { return versions{"db": version, "api": version, "web": version} }
	onlyWeb := versions{"db": 1, "api": 1, "web": 2}
	noWeb := versions{"db": 1, "api": 1}
	db, api, web := ref{release, "db"}, ref{release, "api"}, ref{release, "web"}
	for name, test := range map[string]struct {
		judge func(history) finding
		then  func(*play)
		want  string
	}{
		"a lost apply":    {nothingLost, func(p *play) { p.write(all(2)).Stored = 1 }, "after write 2 the server had write 1"},
		"a lost deletion": {nothingLost, func(p *play) { p.write(nil).Stored = 1 }, "after write 2 the server had write 1"},
		"an environment lost in an unknown apply": {nothingLost, func(p *play) { *p.write(nil) = write{Wanted: all(2)} }, "had write 0"},

		"Ready at the old spec": {readyIsTrue, func(p *play) { p.write(onlyWeb); p.done() }, "web did not run version 2"},
		"Ready before Flux": {readyIsTrue, func(p *play) {
			p.write(onlyWeb)
			p.spec(web, 2)
			p.done()
			p.deploy(2, "web")
		}, "web did not run version 2"},
		"Ready without the Pods": {readyIsTrue, func(p *play) {
			p.write(onlyWeb)
			p.spec(web, 2)
			p.spec(ref{workload, "web"}, 2)
			p.ready(web, true)
			p.done()
		}, "web did not run version 2"},
		"Ready of the first A after A, B, A": {readyIsTrue, func(p *play) {
			p.write(onlyWeb)
			p.spec(web, 2)
			p.write(all(1))
			p.spec(web, 1)
			p.done()
		}, "web did not run version 1"},
		"Ready with an old branch": {readyIsTrue, func(p *play) {
			p.write(onlyWeb)
			p.deploy(2, "web")
			p.done().Branch["web.yaml"] = 1
		}, "the branch had version 1 of web"},

		"a release while its dependency starts": {releasedInOrder, func(p *play) {
			p.write(all(2))
			p.spec(db, 2)
			p.spec(api, 2)
			p.deploy(2, "db")
		}, "version 2 of api was released"},
		"a release past an unchanged component": {releasedInOrder, func(p *play) {
			p.write(versions{"db": 2, "api": 1, "web": 2})
			p.spec(web, 2)
		}, "version 2 of web was released"},
		"a stale write":          {releasedInOrder, func(p *play) { p.write(all(2)); p.spec(db, 1) }, "no write asked for it"},
		"a write to a bystander": {releasedInOrder, func(p *play) { p.spec(db, 1) }, "no write asked for it"},

		"a removal while its dependant goes": {removedInOrder, func(p *play) {
			p.write(nil)
			p.delete(web, false)
			p.delete(api, false)
		}, "api began to go at 19, before web had gone"},
		"a namespace that goes first": {removedInOrder, func(p *play) {
			p.write(nil)
			p.remove("web", "api")
			p.delete(namespace, false)
		}, "before db had gone"},

		"a workload that outlasts its release": {nothingOrphaned, func(p *play) {
			p.write(noWeb)
			p.delete(web, true)
			p.done()
		}, "left the workload web"},
		"an unused source": {nothingOrphaned, func(p *play) {
			p.write(all(1))
			p.spec(ref{source, "old"}, 0)
			p.done()
		}, "left the source old"},
		"a file that outlasts its component": {nothingOrphaned, func(p *play) {
			p.write(noWeb)
			p.remove("web")
			p.done().Branch["web.yaml"] = 1
		}, "left web.yaml on the branch"},
		"a namespace that outlasts its environment": {nothingOrphaned, func(p *play) {
			p.write(nil)
			p.remove("web", "api", "db")
			p.delete(chart, true)
			p.done()
		}, "left the frame namespace"},

		"a release made anew": {nothingWantedDeleted, func(p *play) {
			p.write(all(2))
			p.delete(db, true)
			p.deploy(2, "db")
		}, "the release db"},
		"a source in use":             {nothingWantedDeleted, func(p *play) { p.write(all(2)); p.delete(chart, true) }, "the source chart"},
		"a deletion before its write": {nothingWantedDeleted, func(p *play) { p.delete(web, false); p.write(noWeb) }, "the release web"},
		"a removal that is done again": {nothingWantedDeleted, func(p *play) {
			p.write(noWeb)
			p.remove("web")
			p.done()
			p.write(versions{"db": 1, "api": 1, "web": 3})
			p.deploy(3, "web")
			p.delete(web, false)
		}, "the release web"},

		"no verdict": {converged, func(p *play) { p.write(all(2)) }, "write 2 was never done"},
		"a failure":  {converged, func(p *play) { p.Failures = []string{"write 1 ended as Failed"} }, "Failed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := deployed()
			test.then(p)
			if faults := test.judge(p.history).faults; len(faults) != 1 || !strings.Contains(faults[0], test.want) {
				t.Errorf("got %q, want one fault with %q", faults, test.want)
			}
		})
	}
}

// The checks take the Stack's edges to hold between all components that run together.
func TestScriptsKeepEachDependencyAndFollowTheSeed(t *testing.T) {
	first, second := script{random: (&run{}).random()}, script{random: (&run{}).random()}
	deletions := 0
	for range 500 {
		wanted := first.next().wanted
		if again := second.next().wanted; !maps.Equal(wanted, again) {
			t.Fatalf("one seed gave %v and %v", wanted, again)
		}
		if wanted == nil {
			deletions++
		}
		for name := range wanted {
			if slices.ContainsFunc(components, func(c component) bool { return needs(name, c.name) && wanted[c.name] == 0 }) {
				t.Fatalf("%v lacks a dependency of %s", wanted, name)
			}
		}
	}
	if deletions == 0 {
		t.Error("nothing was deleted")
	}
}
