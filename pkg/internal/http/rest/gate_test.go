package rest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestReviewingOverREST(t *testing.T) {
	f := newFixture(t)
	as := func(name string, role v1alpha1.Role) []string {
		return []string{"Authorization", "Bearer " + f.mint(token, "default", name, role, 0).Secret, "Content-Type", "application/json"}
	}
	deployer, approver := as("ci", v1alpha1.RoleDeployer), as("ann", v1alpha1.RoleApprover)
	const secret = "pw-3fa9c01b2d4e"
	f.must(200, "POST /api/v1/apply", strings.Replace(shop, "memory: null", "password: "+secret, 1)+"---\n"+
		strings.Replace(preprod, "stack: shop", "stack: shop, approval: {count: 1}", 1), deployer[:2]...)

	reply := f.must(200, "GET "+preprodPath+"/status", "", approver...)
	if strings.Contains(reply.Body.String(), `"deadline"`) {
		t.Errorf("it has a deadline at the gate: %s", reply.Body)
	}
	waiting := decode[v1alpha1.EnvironmentStatus](t, reply).Gate.Waiting

	reply = f.must(200, "GET "+preprodPath+"/diff?waiting=true", "", approver...)
	if d := decode[v1alpha1.Comparison](t, reply); len(d.Components) != 1 || d.Components[0].Action != v1alpha1.ActionCreate ||
		strings.Contains(reply.Body.String(), secret) {
		t.Errorf("the diff of a first revision is %s", reply.Body)
	}
	expectError(t, f.send("GET "+preprodPath+"/diff?waiting=true&other=x", nil), 422, "either waiting or other")

	f.must(409, "POST "+preprodPath+"/approve", `{"revision": 1, "digest": "another"}`, approver...)
	f.must(200, "POST "+preprodPath+"/approve", fmt.Sprintf(`{"revision": 1, "digest": %q}`, waiting.Digest),
		append(approver, v1alpha1.HeaderReason, "change%204711")...)
	r := decode[v1alpha1.History](t, f.must(200, "GET "+preprodPath+"/revisions", "")).Items[0]
	if r.Phase != v1alpha1.PhaseProgressing || len(r.Approvals) != 1 || r.Approvals[0].Reason != "change 4711" {
		t.Errorf("the revision is %+v", r)
	}
	if s := decode[v1alpha1.EnvironmentStatus](t, f.must(200, "GET "+preprodPath+"/status", "")); s.PassedAt.IsZero() ||
		!s.Deadline.After(s.PassedAt) {
		t.Errorf("it has passed at %s, with the deadline %s", s.PassedAt, s.Deadline)
	}
}
