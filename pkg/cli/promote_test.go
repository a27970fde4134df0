package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestPromoteConfirmsTheRevisionThatItHasShown(t *testing.T) {
	sh := newShell(t)
	requests := make(chan v1alpha1.PromoteRequest, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request v1alpha1.PromoteRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		requests <- request
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(v1alpha1.PromoteResult{
			ChangeResult: v1alpha1.ChangeResult{Digest: "shown"}, Pinned: true,
			Cargo: v1alpha1.Cargo{StackVersion: 3, From: "dev", Revision: 41},
		})
	}))
	defer server.Close()
	sh.env = map[string]string{"STACKBRIDGE_SERVER": server.URL, "STACKBRIDGE_TOKEN": "token"}
	sh.run(2, "promote dev prod -n default --revision 0").complains("a number from 1")
	sh.run(2, "promote dev prod -n default --only=").complains("the names of components")

	sh.screen = size{80, 24}
	sh.run(0, "promote dev prod -n default", "y\n").mentions("version 3 as in revision 41 of dev", "pins prod to version 3")
	shown := <-requests
	sent := <-requests
	if !shown.DryRun || sent.DryRun || sent.Revision != 41 || sent.Expect != "shown" {
		t.Errorf("asked for %+v, and then for %+v", shown, sent)
	}
}
