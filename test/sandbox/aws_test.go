package sandbox_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

func testAWS(t *testing.T, box *sandbox.Sandbox) {
	ctx := t.Context()
	t.Setenv("AWS_PROFILE", "production")
	env := box.Environ()
	if slices.Contains(env, "AWS_PROFILE=production") || !slices.Contains(env, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull) {
		t.Error("programs can find the user's AWS account")
	}

	aws, err := box.AWS(ctx)
	check(t, err)
	template, err := os.ReadFile("testdata/cloudformation.yaml")
	check(t, err)
	check(t, aws.Query(ctx, "cloudformation", "CreateStack", map[string]string{"StackName": "all", "TemplateBody": string(template)}, nil))

	again, err := box.AWS(ctx)
	check(t, err)
	stacks, err := again.Stacks(ctx)
	check(t, err)
	if len(stacks) != 1 || stacks[0].Status != "CREATE_COMPLETE" || !strings.Contains(stacks[0].ID, aws.Region+":"+aws.Account) {
		t.Errorf("got the stacks %v", stacks)
	}
	resources, err := aws.Resources(ctx, "all")
	check(t, err)
	var made []string
	for _, resource := range resources {
		made = append(made, resource.LogicalID)
	}
	slices.Sort(made)
	equal(t, fmt.Sprint(made), "[Bucket Function Key Queue Role Topic]")
}
