package engine_test

import (
	"slices"
	"testing"

	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestSourcesWaitForTheirLogin(t *testing.T) {
	login := release("login", "1")
	login.Kind, login.Stage = rollout.KindSecret, rollout.StageLogin
	s := begin(t, login, source("charts"), release("api", "1", "charts", "login"))
	s.does("apply login")
	s.shows("login Progressing", "api Waiting waiting for login")
	s.ready("login")
	s.does("apply charts")
}

func TestDroppingDataNeedsConsentAndNoRollbackDoesIt(t *testing.T) {
	cloud := func(version string, data ...rollout.Datum) rollout.Node {
		n := release("cloud", version)
		n.Kind, n.Data = rollout.KindStack, data
		return n
	}
	files, inbox := rollout.Datum{Name: "bucket files", Stays: true}, rollout.Datum{Name: "queue inbox"}
	inventory := running(t, cloud("2", files, inbox)).in.Inventory

	for _, c := range []struct {
		nodes []rollout.Node
		want  []string
	}{
		{[]rollout.Node{cloud("3", files, inbox, rollout.Datum{Name: "key data"})}, nil},
		{[]rollout.Node{cloud("1", files)}, []string{"queue inbox of cloud would be deleted, with its data"}},
		{nil, []string{"bucket files of cloud would be dropped, and left behind with its data", "queue inbox of cloud would be deleted, with its data"}},
	} {
		plan := rollout.Plan{Nodes: c.nodes}
		if got := rollout.Losses(plan, inventory, false); !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if left := plan.Sparing(inventory).Left; (len(left) == 1) != (c.want != nil) {
			t.Errorf("a rollback that would lose %q leaves %v", c.want, left)
		}
	}
}
