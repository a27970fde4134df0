package render_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const cloudStack = render.CloudFormationKind + "/cloud"

// photos renders examples/aws, with each old text replaced by the new one that follows it.
func photos(t *testing.T, oldNew ...string) engine.Plan {
	t.Helper()
	var documents []string
	for _, name := range []string{"cluster", "stack", "photos"} {
		text, err := os.ReadFile("../../../../examples/aws/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, strings.NewReplacer(oldNew...).Replace(string(text)))
	}
	return plan(t, resolve(t, []byte(strings.Join(documents, "---\n"))))
}

func TestAWSAccountsFollowTheStackAndReleasesFollowAll(t *testing.T) {
	p := photos(t, "[api]", "[worker, api]")
	stack, api := node(t, p, cloudStack), node(t, p, "HelmRelease/api")
	spec := decode[struct{ Spec render.CloudFormationSpec }](t, stack).Spec
	if stack.Kind != nodekind.CloudFormation || !slices.Contains(api.After, stack.ID) ||
		!strings.Contains(stack.Exclusive, spec.StackName) {
		t.Errorf("the stack is %+v, and api follows %v", stack, api.After)
	}
	for _, id := range []engine.ID{"ServiceAccount/api", "ServiceAccount/worker"} {
		account := node(t, p, id)
		if !slices.Contains(account.After, stack.ID) || !slices.Contains(api.After, id) || account.Identity != stack.Identity {
			t.Errorf("%s follows %v as %q, and api follows %v", id, account.After, account.Identity, api.After)
		}
		_, role, _ := strings.Cut(decode[corev1.ServiceAccount](t, account).Annotations["eks.amazonaws.com/role-arn"],
			"arn:aws:iam::123456789012:role/")
		if !strings.Contains(string(spec.Template), `"RoleName":"`+role+`"`) {
			t.Errorf("%s has the role %q, which the template lacks", id, role)
		}
	}
}

func TestAWSChangesThatNeedConsent(t *testing.T) {
	delivered := engine.Inventory{}
	for _, n := range photos(t, "files: {versioning: true}", "files: {}\n          scratch: {deletionPolicy: delete}").Nodes {
		delivered[n.ID] = engine.Entry{Node: n}
	}
	const scratch = "deleted, with its data"
	for _, c := range []struct{ oldNew, want []string }{
		{nil, []string{scratch}},
		{[]string{"deadLetterAfter: 5", ""}, []string{scratch, "inbox-dead-"}},
		{[]string{"files", "photos"}, []string{"left behind", scratch}},
		{[]string{"eu-west-1", "eu-west-2"}, []string{"left behind", scratch, "inbox-", "inbox-dead-", "would be uninstalled"}},
	} {
		_, losses := photos(t, c.oldNew...).Losses(delivered, engine.Unprotected).Split()
		missing := func(part string) bool { return !strings.Contains(strings.Join(losses, "\n"), part) }
		if len(losses) != len(c.want) || slices.ContainsFunc(c.want, missing) {
			t.Errorf("after %q: got %q, want %q", c.oldNew, losses, c.want)
		}
	}
}

func TestAWSChangesAreShownFieldByField(t *testing.T) {
	d := diff.Plans(photos(t, "[api]", "[api, old]"), photos(t, "[api]", "[api, new]", "s3:GetObject, ", ""))
	var paths []string
	for _, change := range d.Components {
		for _, f := range change.Fields {
			paths = append(paths, strings.TrimPrefix(f.Path, "CloudFormationStack.spec.template.Resources."))
		}
	}
	if want := []string{
		"ExecutionRoleThumb.Properties.Policies[0].PolicyDocument.Statement[2].Action",
		`Role.Properties.AssumeRolePolicyDocument.Statement[0].Condition.` +
			`StringEquals["oidc.eks.eu-west-1.amazonaws.com/id/0123456789ABCDEF0123456789ABCDEF:sub"]`,
		`ServiceAccount["new"].metadata.annotations["eks.amazonaws.com/role-arn"]`,
		`ServiceAccount["old"].metadata.annotations["eks.amazonaws.com/role-arn"]`,
	}; !slices.Equal(paths, want) {
		t.Errorf("got\n%s", strings.Join(paths, "\n"))
	}
}
