package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func describeStatus(s v1alpha1.EnvironmentStatus) string {
	var facts [][]string
	for _, fact := range [][]string{
		{"Environment:", qualified(s.Tenant, s.Name)},
		{"Stack:", fmt.Sprintf("%s, version %d", s.Stack, s.StackVersion)},
		{"Cluster:", s.Cluster + ", namespace " + s.Namespace},
		{"Revision:", describeRevision(s)},
		{"Phase:", describePhase(s, 0)},
		{"Message:", s.Message},
		{"Rollback:", describeRollback(s.Rollback)},
		{"Gate:", describeGate(s.Gate)},
		{"Suspended:", describeHolds(s)},
		{"Promotion:", describePromotion(s.Promotion)},
		{"Expires:", describeExpiry(s)},
		{"Reload:", s.Reload},
		{"Health:", string(s.Health)},
		{"Commit:", s.Commit},
		{"Warning:", s.Warning},
	} {
		if fact[1] != "" {
			facts = append(facts, fact)
		}
	}
	if w := waitingIn(s); w != nil {
		facts = append(facts, waitingFacts(*w)...)
		facts = append(facts, []string{"Review:", phrase.Command(s.Tenant, "diff", s.Name, "--waiting --rendered")})
	}
	for _, cause := range s.RootCauses {
		facts = append(facts, []string{"Cause:", cause.String()}, []string{"Next:", cause.Next})
	}
	for _, warning := range slices.Concat(s.HostWarnings, s.ObjectWarnings) {
		facts = append(facts, []string{"Warning:", warning})
	}
	for _, lack := range s.Lacks {
		facts = append(facts, []string{"Untested:", lack.String()})
	}
	for _, url := range s.URLs {
		facts = append(facts, []string{"URL:", url})
	}
	// Until a deletion, only what has been left behind already is listed.
	leftovers := slices.DeleteFunc(slices.Clone(s.Leftovers), func(l v1alpha1.Leftover) bool {
		return s.Phase != v1alpha1.PhaseDeleting && !l.Dropped
	})
	return table(facts...) +
		section(withApplications(s.Components), "COMPONENT PHASE HEALTH MESSAGE", componentRow) +
		handoverSection(s.Handovers) +
		section(s.Pins, "REFERENCE PIN AVAILABLE MESSAGE", pinRow) +
		holdSection(s.Holds) +
		section(s.SetAside, "SET-ASIDE REVISION", setAsideRow) +
		section(s.Overrides, "OVERRIDE VALUE FROM BY SINCE", overrideRow) +
		unusedClaimSection(s.UnusedClaims) +
		leftoverSection(leftovers)
}

// withApplications follows each component with its applications, as COMPONENT/APPLICATION.
func withApplications(components []v1alpha1.ComponentStatus) (rows []v1alpha1.ComponentStatus) {
	for _, c := range components {
		// A message that an application has is shown once, in its row. This only saves a repeat, whatever the wording.
		if slices.ContainsFunc(c.Applications, func(a v1alpha1.ApplicationStatus) bool {
			return a.Message != "" && strings.HasSuffix(c.Message, a.Message)
		}) {
			c.Message = ""
		}
		rows = append(rows, c)
		for _, a := range c.Applications {
			rows = append(rows, v1alpha1.ComponentStatus{Name: c.Name + "/" + a.Name, Phase: a.Phase, Message: a.Message, Health: a.Health})
		}
	}
	return rows
}

func componentRow(c v1alpha1.ComponentStatus) []string {
	return []string{c.Name, string(c.Phase), string(c.Health), c.Message}
}

func pinRow(p v1alpha1.PinStatus) []string {
	return []string{p.String(), orDash(briefPin(p.FloatingRef, p.Resolved)), orDash(briefPin(p.FloatingRef, p.Available)), p.Message}
}

// briefPin shortens the digest of a config server's answer, which nothing else can look up.
func briefPin(ref v1alpha1.FloatingRef, resolved string) string {
	if ref.IsConfig() {
		return fmt.Sprintf("%.12s", strings.TrimPrefix(resolved, "sha256:"))
	}
	return resolved
}

func overrideRow(o v1alpha1.Override) []string {
	from := string(o.Cause)
	if o.Covers != nil {
		from += fmt.Sprintf(", over %s from %s", brief(string(o.Covers.Value)), o.Covers.Cause)
	}
	return []string{o.Field(), brief(string(o.Value)), from, o.By, stamp(o.At)}
}

func describeSuspension(s v1alpha1.EnvironmentStatus) string {
	if s.Suspension == nil {
		return ""
	}
	text := fmt.Sprintf("by %s since %s", s.Suspension.By, stamp(s.Suspension.At))
	if len(s.Holds) == 1 && !s.Holds[0].Until.IsZero() {
		text += " until " + stamp(s.Holds[0].Until)
	}
	return phrase.Clause(text, s.Suspension.Reason)
}

func describeRevision(s v1alpha1.EnvironmentStatus) string {
	text := fmt.Sprintf("%d, requested %s", s.RequestedRevision, stamp(s.RequestedAt))
	if s.ActiveRevision != 0 && s.ActiveRevision != s.RequestedRevision {
		text += fmt.Sprintf("; the cluster is held to %d", s.ActiveRevision)
	}
	return text
}

// describePhase gives the phase with the time left or taken. age is the time since s was received.
func describePhase(s v1alpha1.EnvironmentStatus, age time.Duration) string {
	left, took := s.Deadline.Sub(s.ObservedAt)-age, between(cmp.Or(s.PassedAt, s.RequestedAt), s.ReadyAt)
	switch {
	case s.Deadline.IsZero():
		return string(s.Phase)
	case inProgress(s) && left < 0:
		return fmt.Sprintf("%s, past its deadline", s.Phase)
	case inProgress(s):
		return fmt.Sprintf("%s, %s left", s.Phase, span(left))
	case took == "":
		return string(s.Phase)
	case s.Phase == v1alpha1.PhaseReady:
		return "Ready after " + took
	}
	return fmt.Sprintf("%s, but became ready after %s", s.Phase, took)
}

func inProgress(s v1alpha1.EnvironmentStatus) bool {
	return s.Phase == v1alpha1.PhaseProgressing || s.Phase == v1alpha1.PhaseDeleting
}

func describeHolds(s v1alpha1.EnvironmentStatus) string {
	if len(s.Holds) > 1 {
		return fmt.Sprintf("by %d holds, of which each resume ends one", len(s.Holds))
	}
	return describeSuspension(s)
}

// holdSection leaves a single hold to describeHolds.
func holdSection(holds []v1alpha1.Hold) string {
	if len(holds) < 2 {
		return ""
	}
	listed := tabulate(holds, "HOLD KIND BY SINCE REASON", func(h v1alpha1.Hold) []string {
		return []string{strconv.Itoa(h.Number), string(h.Kind), h.By, stamp(h.At), h.Reason}
	})
	return "\n\n" + withColumn(listed, "UNTIL", holds, func(h v1alpha1.Hold) string { return stamp(h.Until) }).table()
}

func setAsideRow(s v1alpha1.SetAside) []string { return []string{s.String(), strconv.Itoa(s.Revision)} }

func unusedClaimSection(claims []v1alpha1.UnusedClaim) string {
	return section(claims, "UNUSED-CLAIM LEFT-BY DELETE-WITH", func(claim v1alpha1.UnusedClaim) []string {
		return []string{claim.Name, orDash(claim.Component), claim.DeleteWith}
	})
}

func describeRollback(r *v1alpha1.RollbackStatus) string {
	if r == nil {
		return ""
	}
	text := phrase.Clause(fmt.Sprintf("revision %d, which restores %d, is %s", r.Revision, r.Restores, r.Phase), r.Message)
	if len(r.Left) > 0 {
		text += "; it neither removes nor replaces " + strings.Join(r.Left, ", ")
	}
	return text
}

func leftoverSection(list []v1alpha1.Leftover) string {
	return section(list, "LEFT-BEHIND NAME COMPONENT", func(l v1alpha1.Leftover) []string {
		return []string{string(l.Kind), l.Name, orDash(l.Component)}
	})
}

// timeLeft is one word, and empty for an environment that does not expire.
func timeLeft(s v1alpha1.EnvironmentStatus) string {
	const day = 24 * time.Hour
	switch left := s.ExpiresAt.Sub(s.ObservedAt); {
	case s.ExpiresAt.IsZero():
		return ""
	case left <= 0 && len(s.ExpiryWaitsFor) > 0:
		return "in-use"
	case left < time.Hour:
		return span(left)
	case left < 2*day:
		return span(left.Round(time.Minute))
	default:
		left = left.Round(time.Hour)
		return strings.Replace(fmt.Sprintf("%dd%dh", left/day, left%day/time.Hour), "d0h", "d", 1)
	}
}

func describeExpiry(s v1alpha1.EnvironmentStatus) string {
	if s.ExpiresAt.IsZero() {
		return ""
	}
	text := "due since " + stamp(s.ExpiresAt)
	if s.ExpiresAt.After(s.ObservedAt) {
		text = fmt.Sprintf("in %s, at %s", timeLeft(s), stamp(s.ExpiresAt))
	}
	if len(s.ExpiryWaitsFor) > 0 {
		text += "; waits while in use by " + strings.Join(s.ExpiryWaitsFor, ", ")
	}
	if s.ExpiryHeld != "" {
		text += "; " + s.ExpiryHeld
	}
	return text
}
