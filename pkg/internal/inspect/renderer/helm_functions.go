package renderer

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// byChance are the template functions that give another result at each call.
var byChance = []string{
	"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "randInt", "shuffle", "uuidv4",
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
	"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// chance notes whether one job's templates ask for the time or for something random.
type chance struct {
	// ahead is how far the clock is moved.
	ahead time.Duration
	asked func()
}

// anotherTime changes every field of a date, with the day of the week.
const anotherTime = 404*24*time.Hour + 3*time.Hour + 17*time.Minute + 23*time.Second

func (c chance) functions() template.FuncMap {
	all := template.FuncMap{"now": c.now, "keys": sortedKeys, "values": sortedValues}
	for _, name := range byChance {
		all[name] = before(name, func([]reflect.Value) { c.asked() })
	}
	// These take the present for a date that they do not understand.
	for name, at := range map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0} {
		all[name] = before(name, func(args []reflect.Value) {
			switch args[at].Interface().(type) {
			case time.Time, *time.Time, int, int32, int64:
			default:
				args[at] = reflect.ValueOf(c.now())
			}
		})
	}
	all["ago"] = before("ago", func(args []reflect.Value) {
		switch seconds := args[0].Interface().(type) {
		case int:
			args[0] = reflect.ValueOf(time.Unix(int64(seconds), 0))
		case int64:
			args[0] = reflect.ValueOf(time.Unix(seconds, 0))
		}
		c.since(args)
	})
	all["durationRound"] = before("durationRound", c.since)
	return all
}

func (c chance) now() time.Time {
	c.asked()
	return time.Now().Add(c.ahead)
}

// since moves a time back, for a function that measures from it to the real present.
func (c chance) since(args []reflect.Value) {
	if then, ok := args[0].Interface().(time.Time); ok {
		c.asked()
		args[0] = reflect.ValueOf(then.Add(-c.ahead))
	}
}

// before gives Sprig's function of that name, with a step that sees the arguments first.
func before(name string, step func(args []reflect.Value)) any {
	function := reflect.ValueOf(sprigFunctions()[name])
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		step(args)
		return function.Call(args)
	}).Interface()
}

// sortedKeys picks one of the orders that Sprig may give, so that two renderings do not differ by it.
func sortedKeys(dicts ...object) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict object) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
