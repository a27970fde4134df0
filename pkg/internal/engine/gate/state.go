package gate

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// State is what the gate remembers of an environment. Its JSON form is stored.
type State struct {
	// Rules are in force. Wanted are the stored document's, if those are looser and have not been rejected.
	Rules  Rules  `json:"rules,omitzero"`
	Wanted *Rules `json:"wanted,omitempty"`
	// RejectedIn is the revision with which they were rejected.
	RejectedIn int `json:"rejectedIn,omitempty"`

	// Before is set while the newest revision has not passed: it waits, or was rejected.
	Before *Passed `json:"before,omitempty"`
	// Waiting is set while the newest revision waits.
	Waiting *Waiting `json:"waiting,omitempty"`
	// Paused names the stopped rollout whose change has yet to pass. It holds whichever revision has that.
	Paused string `json:"paused,omitempty"`

	// Authors have stored a change that is in no revision now. Consent has the losses that were shown for such changes,
	// and Pins those that they had while they waited.
	Pins    []v1alpha1.Pin `json:"pins,omitempty"`
	Authors Authors        `json:"authors,omitempty"`
	Consent []string       `json:"consent,omitempty"`
	// Behind is set while a hotfix or a rollback has overtaken such changes. Problem says why they could not follow.
	Behind  bool   `json:"behind,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Overtaken is the revision that had them, if any did.
	Overtaken int `json:"overtaken,omitempty"`
}

// Passed has the numbers of the newest revision that has passed, and of the newest such that is no rollback. Both may be 0.
type Passed struct {
	Latest    int `json:"latest"`
	Requested int `json:"requested"`
}

// Waiting describes the revision that waits.
type Waiting struct {
	// Digest stands for its content, and Unpinned names the references that leave some of that open.
	Digest   string   `json:"digest"`
	Unpinned []string `json:"unpinned,omitempty"`
	// Unresolved is set until those have been looked up once.
	Unresolved bool `json:"unresolved,omitempty"`
	Hotfix     bool `json:"hotfix,omitempty"`
	// Wanted is what the state had when it was made. Only a hotfix leaves that out.
	Wanted *Rules `json:"wanted,omitempty"`
	// Since is the first of the revisions in a row that have had its content.
	Since int `json:"since"`
}

// Storing returns s once a document with the given rules is stored. What they add holds at once, and the rest is wanted.
func (s State) Storing(rules Rules, now time.Time) State {
	s.Wanted = nil
	s.RejectedIn = 0
	if len(s.Rules.Loosening(rules, now)) > 0 {
		s.Wanted = &rules
	}
	s.Rules = s.Rules.Tightened(rules, now)
	return s
}

// Passing returns s once a revision has passed, which may have asked for looser rules.
func (s State) Passing(rules *Rules) State {
	if rules != nil && SameRules(rules, s.Wanted) {
		s.Rules = *rules
		s.Wanted = nil
	}
	s.Before = nil
	return s.withoutWaiting()
}

// Rejecting returns s once the revision that waits has been turned down, with the looser rules that it may have asked for.
func (s State) Rejecting(number int, rules *Rules) State {
	if rules != nil && SameRules(rules, s.Wanted) {
		s.Wanted = nil
		s.RejectedIn = number
	}
	return s.withoutWaiting()
}

func (s State) withoutWaiting() State {
	s.Waiting = nil
	if !s.Behind {
		s.Paused = ""
	}
	return s
}

// Requesting returns s once a revision has all the changes that are stored.
func (s State) Requesting() State {
	return State{Rules: s.Rules, Wanted: s.Wanted, RejectedIn: s.RejectedIn, Before: s.Before, Waiting: s.Waiting, Paused: s.Paused}
}

// HotfixWaits reports whether the revision that waits is a hotfix. Nothing that the server requests by itself may supersede that.
func (s State) HotfixWaits() bool { return s.Waiting != nil && s.Waiting.Hotfix }
