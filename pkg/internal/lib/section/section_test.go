package section_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

var (
	names = section.New[[]string]("names")
	count = section.New[int]("count")
)

func TestSetLeavesEarlierCopiesAsTheyWere(t *testing.T) {
	var first section.Map
	count.Set(&first, 1)
	second := first
	count.Set(&second, 2)
	if count.Get(first) != 1 || count.Get(second) != 2 {
		t.Errorf("they hold %v and %v", first, second)
	}
}

func TestEmptySectionsAreNotStored(t *testing.T) {
	var m section.Map
	if err := json.Unmarshal([]byte(`{"names": ["a"], "count": 3, "another": {}}`), &m); err != nil {
		t.Fatal(err)
	}
	if got := names.Get(m); !slices.Equal(got, []string{"a"}) {
		t.Errorf("the names are %q", got)
	}
	names.Set(&m, []string{})
	if text, err := json.Marshal(m); string(text) != `{"count":3}` {
		t.Errorf("it is stored as %s, %v", text, err)
	}
}

func TestASectionThatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	var m section.Map
	if err := json.Unmarshal([]byte(`{"names": 3}`), &m); err == nil || !strings.Contains(err.Error(), "names") {
		t.Errorf("it reads as %v, %v", m, err)
	}
}
