package model

import (
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/calendar"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	maxApprovals = 10
	// maxWindows limits allow and deny, each.
	maxWindows      = 50
	maxWindowReason = 200
)

func checkApprovals(count string) error {
	if err := between(1, maxApprovals)(count); err != nil {
		return fault.New("%w", err).Fix("write how many people must approve, or remove approval if nobody must")
	}
	return nil
}

func newWindowsShape() *shape {
	s := shapeOf[v1alpha1.Windows]().checks(checks{"timeZone": parses(calendar.ParseZone)})
	for _, list := range []string{"allow", "deny"} {
		s.at(list).checkWhole = checkWindowCount
		s.at(list).item.checks(checks{
			"cron":     calendar.CheckCron,
			"duration": parses(calendar.ParseDuration),
			"from":     parses(calendar.ParseReading),
			"until":    parses(calendar.ParseReading),
			"reason":   checkWindowReason,
		})
	}
	return s
}

func checkWindowCount(list *node) error {
	if count := len(list.items()); count > maxWindows {
		return fault.New("has %d entries, and the limit is %d", count, maxWindows).
			Fix("remove those that have passed, or join some with cron")
	}
	return nil
}

func checkWindowReason(reason string) error {
	if utf8.RuneCountInString(reason) > maxWindowReason {
		return fault.New("is longer than %d characters", maxWindowReason).Fix("shorten it")
	}
	if strings.ContainsFunc(reason, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return fault.New("has a line break or another character that cannot be printed").Fix("write one line of plain text")
	}
	return nil
}

// gate reads what e's changes wait for. It follows the ttl.
func (r *report) gate(e *Environment) {
	spec := e.spec()
	for _, field := range []string{"approval", "windows"} {
		// YAML reads this as null, so commenting out a count would remove the gate.
		if n := spec.fields()[field]; n != nil && n.value == nil && n.written == "" {
			r.refuse(n, fault.New("is empty").Fix("fill it in, or remove the key"))
		}
	}
	if approval := spec.get("approval"); approval != nil {
		count, _ := strconv.Atoi(approval.get("count").text())
		e.Approvals = max(count, 1)
	}
	e.Windows = r.windows(spec.get("windows"))
	if ttl := spec.get("ttl"); ttl != nil && (e.Approvals > 0 || e.Windows != nil) {
		r.refuse(ttl, fault.New("an environment with approval or windows cannot expire").Fix("remove ttl, or remove those"))
	}
}

func (r *report) windows(n *node) *v1alpha1.Windows {
	before := r.faults
	entries := 0
	for _, list := range []string{"allow", "deny"} {
		for _, entry := range n.get(list).items() {
			r.window(entry)
			entries++
		}
	}
	if entries == 0 || r.faults > before || !n.sound() {
		return nil
	}
	windows := &v1alpha1.Windows{}
	r.decode(n, windows)
	// The search is long only where it ends in a problem, so it stops with the list of those.
	if !r.full() {
		if c, err := calendar.New(*windows); err == nil && c.AlwaysDenied() {
			r.refuse(n.get("deny"), fault.New("covers all the time that is allowed, so the windows never open").
				Fix("deny less or allow more; to stop all changes for now, use stackbridge suspend"))
		}
	}
	return windows
}

func (r *report) window(n *node) {
	if !n.sound() {
		return
	}
	const forms = "write cron and duration for a window that recurs, or from and until for a single one"
	has := func(field string) bool { return n.get(field) != nil }
	recurs := has("cron") || has("duration")
	single := has("from") || has("until")
	switch {
	case recurs && single:
		r.refuse(n, fault.New("mixes cron or duration with from or until").Fix(forms))
	case !recurs && !single:
		r.refuse(n, fault.New("names no time").Fix(forms))
	case recurs && !has("cron"):
		r.refuse(n.field("cron"), fault.New("is required with duration").Fix(`say when the window starts, such as "0 9 * * 1-4"`))
	case recurs && !has("duration"):
		r.refuse(n.field("duration"), fault.New("is required with cron").Fix("say how long the window lasts, such as 7h"))
	case single && !has("from"):
		r.refuse(n.field("from"), fault.New("is required with until").Fix("say when the window starts, such as 2027-12-20"))
	case single && !has("until"):
		r.refuse(n.field("until"), fault.New("is required with from").Fix("say when the window ends, such as 2028-01-03"))
	case single:
		from, _ := calendar.ParseReading(n.get("from").text())
		if until, _ := calendar.ParseReading(n.get("until").text()); !until.After(from) {
			r.refuse(n.get("until"), fault.New("%s is not after from, %s", n.get("until").text(), n.get("from").text()).
				Fix("write a later one; a date stands for the start of that day"))
		}
	}
}

// CheckWindows refuses windows that will not open again, unless the stored document has the same ones. was is nil if there is none.
func (e *Environment) CheckWindows(was *Environment, now time.Time) Problems {
	if e.Windows == nil || was != nil && reflect.DeepEqual(was.Windows, e.Windows) {
		return nil
	}
	n := e.spec().get("windows")
	c, err := calendar.New(*e.Windows)
	if err != nil {
		return Problems{n.problem(err)}
	}
	if status := calendar.At(now, c); status.Open || !status.OpensAt.IsZero() {
		return nil
	}
	return Problems{n.problem(fault.New("do not open in the next %d years, because all that they allow has passed or is denied",
		calendar.HorizonYears).Fix("allow a time that is still to come; to stop all changes for now, use stackbridge suspend"))}
}
