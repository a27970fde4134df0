package aside_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
)

// documents takes the two specs as JSON with single quotes.
func documents(revision int, stack, environment string) aside.Documents {
	document := func(spec string) []byte { return []byte(`{"spec":{` + strings.ReplaceAll(spec, "'", `"`) + `}}`) }
	return aside.Documents{Revision: revision, Stack: document(stack), Environment: document(environment)}
}

func names(fields aside.Fields) string { return fmt.Sprint(fields.Status()) }

func TestALaterChangeBuildsOnWhatRuns(t *testing.T) {
	const api = `'components':{'api':{'helm':{'chart':'api'}}}`
	for name, test := range map[string]struct{ stack, good, undone, later, want string }{
		"a first parameter": {"", ``, `'parameters':{'a':1}`, `'parameters':{'a':1,'b':2}`, `'parameters':{'b':2}`},
		"an edit":           {"", `'parameters':{'a':0}`, `'parameters':{'a':1}`, `'parameters':{'a':2}`, `'parameters':{'a':2}`},
		"a removal":         {"", `'parameters':{'a':0}`, ``, `'parameters':{'b':2}`, `'parameters':{'a':0,'b':2}`},
		"digits":            {"", `'parameters':{'a':1.10}`, `'parameters':{'a':1.1}`, `'parameters':{'a':1.1}`, `'parameters':{'a':1.10}`},
		"a list":            {"", `'requires':['a']`, `'requires':['a','b']`, `'requires':['b']`, `'requires':['b']`},
		"a policy":          {"", ``, `'onFailure':'rollback','shard':'x'`, `'onFailure':'rollback','shard':'x'`, `'onFailure':'rollback'`},
		"a null": {api, ``, `'components':{'api':{'helm':{'values':{'a':null}}}}`,
			`'components':{'api':{'helm':{'values':{'a':null,'b':{}}}}}`, `'components':{'api':{'helm':{'values':{'b':{}}}}}`},
		"a new component is edited": {"", ``, `'components':{'x':{'helm':{'chart':'x','version':'1'}}}`,
			`'components':{'x':{'helm':{'chart':'x','version':'2'}}}`, `'components':{'x':{'helm':{'chart':'x','version':'2'}}}`},
		"the component of a removed field goes": {"", `'components':{'x':{'helm':{'chart':'x'},'timeout':'1m'}}`,
			`'components':{'x':{'helm':{'chart':'x'}}}`, ``, ``},
		"a ref": {api, `'components':{'api':{'helm':{'ref':{'tag':'1'}}}}`, `'components':{'api':{'helm':{'ref':{'branch':'a'}}}}`,
			`'components':{'api':{'helm':{'ref':{'branch':'b'}}}}`, `'components':{'api':{'helm':{'ref':{'branch':'b'}}}}`},
	} {
		good, undone := documents(1, test.stack, test.good), documents(2, test.stack, test.undone)
		later := documents(0, test.stack, test.later)
		fields := aside.Undo{Stored: undone, History: []aside.Documents{good, undone}}.Fields()
		got := later.Without(fields.Unedited(later, good), good).Environment
		if want := documents(0, "", test.want).Environment; string(got) != string(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestWhatWaitsInNoRevisionIsNotUndone(t *testing.T) {
	u := aside.Undo{
		Stored:  documents(0, "", `'parameters':{'a':1,'b':1}`),
		History: []aside.Documents{documents(1, "", ``), documents(2, "", `'parameters':{'a':1}`)},
	}
	if got := names(u.Fields()); got != "[spec.parameters.a]" {
		t.Errorf("it sets aside %s", got)
	}
}

func TestOfTwoChangesToOneComponentTheLikelierIsUndone(t *testing.T) {
	both := documents(3, "", `'parameters':{'a':'1.2.0','b':'3.4.0'}`)
	u := aside.Undo{Stored: both, History: []aside.Documents{documents(1, "", ``), documents(2, "", `'parameters':{'a':'1.2.0'}`), both}}
	for _, test := range []struct {
		evidence string
		guessed  bool
		aside    string
		kept     []int
	}{
		{"no image b:3.4.0", false, "[spec.parameters.b]", []int{2}},
		{"it timed out", false, "[spec.parameters.a]", []int{3}},
		{"it timed out", true, "[spec.parameters.a spec.parameters.b]", nil},
	} {
		outcome := u.Blame(aside.Failure{
			Failed:   func(d aside.Documents) string { return string(d.Environment) },
			Evidence: func() string { return test.evidence }, Guessed: test.guessed,
		})
		if names(outcome.Fields) != test.aside || !slices.Equal(outcome.Kept, test.kept) {
			t.Errorf("%+v: it sets aside %s, and keeps %v", test, names(outcome.Fields), outcome.Kept)
		}
	}
}

func TestACorrectionBringsBackTheRestOfItsChange(t *testing.T) {
	good, failed := documents(1, "", ``), documents(2, "", `'parameters':{'a':'broken','b':'2'}`)
	fields := aside.Undo{Stored: failed, History: []aside.Documents{good, failed}}.Blame(aside.Failure{
		Failed: func(d aside.Documents) string { return fmt.Sprint(strings.Contains(string(d.Environment), "broken")) },
	}).Fields
	for later, want := range map[string]string{
		`'a':'fixed','b':'2'`:  "[]",
		`'a':'broken','b':'3'`: "[spec.parameters.a]",
		`'a':'broken','b':'2'`: "[spec.parameters.a spec.parameters.b]",
	} {
		if got := names(fields.Unedited(documents(0, "", `'parameters':{`+later+`}`), good)); got != want {
			t.Errorf("%s leaves %s, want %s", later, got, want)
		}
	}
}
