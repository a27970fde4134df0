package aws

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
)

func TestUnchangedModelMakesNoWriteCall(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	s.apply("A").ready()
	s.restart()
	s.apply("A").ready()
	// Even a database that has forgotten the stack finds it by its tags.
	s.in.Inventory = nil
	s.restart()
	s.apply("A").ready()
	if n := s.count(writeActions...); n != 1 {
		t.Errorf("got %d write calls", n)
	}
}

func TestThereAndBack(t *testing.T) {
	s := newFixture(t)
	for _, template := range []string{"A", "B", "A", "B", "A"} {
		s.apply(template).ready()
	}
	s.leaves(`CreateStack UpdateStack UpdateStack UpdateStack UpdateStack: UPDATE_COMPLETE "A"`)
}

func TestBackWhileAnUpdateRuns(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	s.hang(true)
	s.apply("B").shows("is UPDATE_IN_PROGRESS")
	s.apply("A").shows("is UPDATE_IN_PROGRESS")
	s.hang(false)
	s.ready()
	s.leaves(`CreateStack UpdateStack UpdateStack: UPDATE_COMPLETE "A"`)
}

func TestStackDeletedByHandIsPutBack(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	s.script(func() { s.stacks[0].status = "DELETE_COMPLETE" })
	s.apply("A").ready()
	s.leaves(`CreateStack CreateStack: CREATE_COMPLETE "A"`)
}

// life takes a stack through every kind of write.
func (s *fixture) life() {
	s.t.Helper()
	s.next(outcome{reason: "create"}, outcome{}, outcome{}, outcome{"update", "rollback"})
	s.apply("A").fails("create")
	s.apply("A").ready()
	s.apply("B").fails("rollback")
	s.apply("B").ready()
	s.leaves(`CreateStack DeleteStack CreateStack UpdateStack ContinueUpdateRollback UpdateStack: UPDATE_COMPLETE "B"`)
	s.tearDown()
	s.leaves(`CreateStack DeleteStack CreateStack UpdateStack ContinueUpdateRollback UpdateStack DeleteStack:`)
}

func TestCrashRepeatsNoOperation(t *testing.T) {
	var calls int
	t.Run("count the calls", func(t *testing.T) {
		t.Run("of a life", func(t *testing.T) {
			s := newFixture(t)
			s.life()
			s.script(func() { calls = len(s.calls) })
		})
	})
	for n := 1; n <= calls; n++ {
		t.Run(fmt.Sprint("during call ", n), func(t *testing.T) {
			s := newFixture(t)
			crashed := make(chan struct{})
			stop := s.stop
			s.fault = func(string) *answer {
				// The call is carried out, for a server that is no more.
				if len(s.calls) == n {
					stop()
					close(crashed)
				}
				return nil
			}
			s.crashed = crashed
			s.life()
		})
	}
	t.Run("before each receipt is stored", func(t *testing.T) {
		s, lost := newFixture(t), map[string]bool{}
		s.lose = func(e engine.Entry) bool {
			token := readReceipt(e.Receipt).Token
			first := e.Pending == "" && !lost[token]
			lost[token] = true
			return first
		}
		s.life()
	})
}

func TestLostAnswerRepeatsNoOperation(t *testing.T) {
	for _, action := range writeActions {
		t.Run(action, func(t *testing.T) {
			s := newFixture(t)
			s.mute = action
			s.life()
		})
	}
}

func TestForeignStackIsNeverTouched(t *testing.T) {
	for name, c := range map[string]struct {
		tags     map[string]string
		adopting bool
	}{
		"made by hand":                 {},
		"made by hand, in an adoption": {adopting: true},
		"another tenant's":             {map[string]string{tagInstallation: "ours", tagOwner: "bank/dev", tagDigest: "digest-A"}, true},
		"another installation's": {
			tags: map[string]string{tagInstallation: "theirs", tagOwner: "shop/dev", tagUID: "uid", tagDigest: "digest-A"},
		},
	} {
		for _, status := range []string{"CREATE_COMPLETE", "ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_FAILED"} {
			t.Run(name+"/"+status, func(t *testing.T) {
				s := newFixture(t)
				s.add(stackName, status, version{"theirs", c.tags})
				s.target.Adopting = c.adopting
				s.apply("A").fails("rename the component")
				s.explains(v1alpha1.ReasonCloudResource, "another stack has the name", "rename")
				s.apply("B").fails("rename the component")
				s.tearDown()
				if n := s.count(writeActions...); n != 0 {
					t.Errorf("got %d write calls", n)
				}
			})
		}
	}
}

func TestAdoptionTakesTheEnvironmentsStack(t *testing.T) {
	s := newFixture(t)
	s.add(stackName, "CREATE_COMPLETE", version{
		`"A"`, map[string]string{tagInstallation: "theirs", tagOwner: "shop/dev", tagDigest: "digest-A"},
	})
	s.target.Adopting = true
	s.apply("A").ready()
	s.tearDown()
	s.leaves("UpdateStack DeleteStack:")
}

func TestRetainedStackGetsAnotherTemplateOnlyWithConsent(t *testing.T) {
	for name, since := range map[string]func(*fixture){
		"component added again":  func(s *fixture) { s.target.Retained = []string{"cloud"} },
		"environment made again": func(s *fixture) { s.target.Mark.Environment = "another" },
	} {
		t.Run(name, func(t *testing.T) {
			s, n := newFixture(t), stackNode(stackName, "A")
			n.Retain = true
			s.revise(n).ready()
			s.revise().ready()
			since(s)
			s.apply("B").fails("--allow-replace")
			s.leaves(`CreateStack: CREATE_COMPLETE "A"`)
			s.target.Replacing = true
			s.apply("B").ready()
		})
	}
}

func TestStackThatCouldNeverBeLookedUpCanBeDropped(t *testing.T) {
	s := newFixture(t)
	s.refuse(forbidden, "DescribeStacks")
	s.apply("A").shows("AccessDenied")
	s.tearDown()
	s.leaves(":")
}

func TestFailedLookupIsNeverGone(t *testing.T) {
	for shown, arrange := range map[string]func(*fixture){
		"AccessDenied":        func(s *fixture) { s.refuse(forbidden, "DescribeStacks") },
		"cannot sign in":      func(s *fixture) { s.refuse(forbidden) },
		"Throttling":          func(s *fixture) { s.refuse(throttled) },
		"Role does not exist": func(s *fixture) { s.refuse(invalid("Role does not exist"), "DescribeStacks") },
		"NotFound":            func(s *fixture) { s.refuse(&answer{http.StatusNotFound, "NotFound", "no route"}, "DescribeStacks") },
		"does not describe":   func(s *fixture) { s.refuse(&answer{}, "DescribeStacks") },
		"are for account 999": func(s *fixture) { s.script(func() { s.account = "999" }) },
	} {
		t.Run(shown, func(t *testing.T) {
			s := newFixture(t)
			s.apply("A").ready()
			arrange(s)
			s.restart()
			s.apply("A").shows(shown)
			s.target.Deleting = true
			s.until("a refused removal", func() bool {
				e, kept := s.in.Inventory[node]
				if !kept {
					t.Fatal("the stack was forgotten")
				}
				return e.Refusal != nil && e.Refusal.Message != "waiting for CloudFormation"
			})
			s.leaves(`CreateStack: CREATE_COMPLETE "A"`)

			s.script(func() {
				s.fault = nil
				s.account = ""
			})
			s.tearDown()
			s.leaves("CreateStack DeleteStack:")
		})
	}
}

func TestFailedDeletionIsExplainedAndRepeated(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	// Only the second server lives to repeat it.
	s.pace.again = giveUp
	s.restart()
	s.next(outcome{reason: "the bucket is not empty"}, outcome{reason: "still not"})
	s.target.Deleting = true
	s.shows("is DELETE_FAILED: " + bucketFailed + "the bucket is not empty")
	s.explains(v1alpha1.ReasonCloudResource, "Bucket (AWS::S3::Bucket) has failed", "repeated by itself")

	s.pace = briskPace
	s.restart()
	s.tearDown()
	s.leaves("CreateStack DeleteStack DeleteStack DeleteStack:")
}

func TestWhatStaysBehind(t *testing.T) {
	const bucket = "left behind: data bucket files of cloud"
	for name, c := range map[string]struct {
		retain     bool
		remove     func(*fixture)
		left, want string
	}{
		"component removed":   {false, func(s *fixture) { s.revise().ready() }, bucket, "CreateStack DeleteStack:"},
		"environment deleted": {false, (*fixture).tearDown, bucket, "CreateStack DeleteStack:"},
		"component retained":  {true, (*fixture).tearDown, bucket + "; data queue jobs of cloud", `CreateStack: CREATE_COMPLETE "A"`},
	} {
		t.Run(name, func(t *testing.T) {
			s, n := newFixture(t), stackNode(stackName, "A")
			n.Retain = c.retain
			s.revise(n).ready()
			c.remove(s)
			s.leaves(c.want)
			if got := leftover.Summary(leftover.Estate{Ledger: s.ledger}.List()); got != c.left {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestWithAWSOff(t *testing.T) {
	s := newFixture(t)
	s.apply("A").ready()
	s.driver = NewDriver(t.Context(), nil, nil)
	s.apply("B").fails(off)
	s.explains(v1alpha1.ReasonCloudAccess, "the server cannot act in AWS", "settings")
	s.target.Deleting = true
	s.shows(off)
	s.pass()
	if len(s.in.Inventory) == 0 {
		t.Error("the stack was forgotten")
	}
}
