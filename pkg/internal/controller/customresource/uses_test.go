package customresource

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestAResourceWaitsForWhatItRequiresUnlessThatIsACycle(t *testing.T) {
	for _, c := range []struct {
		others map[string]string
		want   condition
	}{
		{nil, condition{reconciling, reasonMissing, "certs"}},
		{map[string]string{"certs": "dns", "dns": "dev"}, condition{stalled, reasonInvalid, "dev -> certs -> dns -> dev"}},
		{map[string]string{"certs": "dns", "dns": "certs"}, condition{reconciling, reasonMissing, "certs"}},
	} {
		s := arranged(func(s fixture) { s.dev.edit("stack: shop, requires: [certs]") })
		m := newMirror()
		for name, required := range c.others {
			m.update(nil, object("Environment", "namespace: default, name: "+name, "stack: base, requires: ["+required+"]"), time.Time{})
		}
		if places := s.trace(m.find); len(places) != len(c.others) {
			t.Errorf("%v: follows %v", c.others, places)
		}
		if together, alone := s.plan(); len(together)+len(alone) > 0 {
			t.Errorf("%v: stores %v and %v", c.others, together, alone)
		}
		if got := s.conditionOf(s.dev); got.state != c.want.state || got.reason != c.want.reason ||
			!strings.Contains(got.message, c.want.message) {
			t.Errorf("%v: got %v, want %v", c.others, got, c.want)
		}
	}
}

func TestANewRequirementIsStoredWithTheStackThatItsUserFollows(t *testing.T) {
	s := arranged(func(s fixture) {
		s.shop.edit("parameters: {a: {type: string}}")
		s.dev.edit("stack: shop, requires: [shared]")
		s.members = append(s.members, read(object("Environment", "namespace: default, name: shared", "stack: shop")))
	})
	s.trace(newMirror().find)
	if together, alone := s.plan(); len(together) != 3 || len(alone) != 0 {
		t.Errorf("stores %v together and %v alone", together, alone)
	}
}

func TestADeletedResourceNamesItsUsers(t *testing.T) {
	s := arranged(func(s fixture) { s.dev.obstacle = errors.New("required by environment qa") })
	if got, want := s.conditionOf(s.dev), (condition{reconciling, reasonInUse, "required by environment qa"}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
