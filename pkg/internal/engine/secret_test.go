package engine_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

func TestSourcesWaitForTheirLogin(t *testing.T) {
	login := release("login", "1")
	login.Kind = nodekind.Secret
	login.Stage = engine.StageLogin
	s := begin(t, login, source("charts"), release("api", "1", "charts", "login"))
	s.does("apply login")
	s.shows("login Progressing", "api Waiting waiting for login")
	s.ready("login")
	s.does("apply charts")
}

func TestDroppingDataNeedsConsentAndNoRollbackDoesIt(t *testing.T) {
	cloud := func(version string, data ...engine.DataStore) engine.Node {
		n := release("cloud", version)
		n.Kind = nodekind.CloudFormation
		n.Data = data
		return n
	}
	files, inbox := engine.DataStore{Name: "bucket files", Stays: true}, engine.DataStore{Name: "queue inbox"}
	inventory := running(t, cloud("2", files, inbox)).in.Inventory

	for _, c := range []struct {
		nodes []engine.Node
		want  []string
	}{
		{[]engine.Node{cloud("3", files, inbox, engine.DataStore{Name: "key data"})}, nil},
		{[]engine.Node{cloud("1", files)}, []string{"queue inbox of cloud would be deleted, with its data"}},
		{nil, []string{"bucket files of cloud would be dropped, and left behind with its data",
			"queue inbox of cloud would be deleted, with its data"}},
	} {
		plan := engine.Plan{Nodes: c.nodes}
		if _, got := plan.Losses(inventory, engine.Unprotected).Split(); !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if left := plan.Sparing(inventory).LeftRunning; (len(left) == 1) != (c.want != nil) {
			t.Errorf("a rollback that would lose %q leaves %v", c.want, left)
		}
	}
}
