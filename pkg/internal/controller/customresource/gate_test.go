package customresource

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestAResourceAtTheGate(t *testing.T) {
	ctx, st := t.Context(), storetest.Open(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	lease, err := st.Acquire(ctx, v1alpha1.LocalCluster, "test", time.Hour)
	must(err)
	svc := service.New(st, service.Options{Timeout: time.Hour})
	r := &runner{session: svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants), lease)}
	approver := svc.As(access.With("ann", v1alpha1.RoleApprover, "default"))
	stack := object("Stack", "name: shop, namespace: default", `
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0}}}`)

	// expect reconciles more than once, so that a revision for each would show.
	expect := func(spec, ofEnvironment, ofStack string) (f *family) {
		t.Helper()
		for range 3 {
			env := object("Environment", "name: dev, namespace: default", spec)
			f = newFamily(headOf(stack), []*unstructured.Unstructured{stack, env}, time.Hour)
			must(r.survey(ctx, f))
			must(r.store(ctx, f))
		}
		for i, want := range []string{ofEnvironment, ofStack} {
			if got := said(f, f.members[i]); !strings.HasPrefix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		return f
	}
	const gated = "stack: shop, approval: {count: 1}"
	expect(gated, "Reconciling AwaitingApproval: revision 1 waits for 1 approval",
		"Reconciling AwaitingApproval: version 1 is waiting for environment dev: revision 1 waits for 1 approval")
	_, err = approver.Approve(ctx, "default", "dev", v1alpha1.ReviewRequest{})
	must(err)
	expect(gated, "Reconciling Progressing: releasing revision 1", "Reconciling Progressing")

	expect(gated+", components: {api: {helm: {values: {a: 1}}}}", "Reconciling AwaitingApproval: revision 2 ", "")
	_, err = approver.Because("untested").Reject(ctx, "default", "dev", v1alpha1.ReviewRequest{})
	must(err)
	f := expect(gated+", components: {api: {helm: {values: {a: 1}}}}", "Stalled Rejected: revision 2 was rejected by ann: untested", "")

	deleting := func(f *family, want string) {
		t.Helper()
		dev := f.members[0]
		dev.obstacle = r.session.Delete(ctx, dev.Ref, "")
		if got := said(f, dev); !errors.Is(dev.obstacle, service.ErrConflict) || !strings.HasPrefix(got, want) {
			t.Errorf("the refusal %v gives %q, want %q", dev.obstacle, got, want)
		}
	}
	deleting(f, "Stalled Protected: environment dev has a gate")
	deleting(expect("stack: shop", "Reconciling AwaitingApproval", ""), "Reconciling AwaitingApproval: the teardown waits until the gate")
	_, err = approver.Approve(ctx, "default", "dev", v1alpha1.ReviewRequest{})
	must(err)
	must(r.session.Delete(ctx, f.members[0].Ref, ""))
}

func said(f *family, r *resource) string {
	v := f.conditionOf(r)
	return fmt.Sprintf("%s %s: %s", v.state, v.reason, v.message)
}

func TestATeardownDoesNotOvertakeANewGate(t *testing.T) {
	for _, gate := range []string{"approval: {}", "windows: {timeZone: UTC}"} {
		if !read(object("Environment", "name: dev, namespace: default", "stack: shop, "+gate)).keeps() {
			t.Errorf("a teardown does not wait for %s", gate)
		}
	}
}
