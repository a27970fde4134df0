package cfn_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const serverPolicy = root + "/docs/aws-policy.json"

// allowed gives the resources of each action in the server's policy.
func allowed(t *testing.T) map[string][]string {
	t.Helper()
	var policy struct {
		Statement []struct {
			Action   []string
			Resource string
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(serverPolicy)), &policy); err != nil {
		t.Fatal(err)
	}
	resources := map[string][]string{}
	for _, s := range policy.Statement {
		for _, action := range s.Action {
			resources[action] = append(resources[action], s.Resource)
		}
	}
	return resources
}

func TestServerPolicyHasExactlyTheServersCalls(t *testing.T) {
	input, calls := regexp.MustCompile(`&(\w+)\.(\w+)Input\{`), map[string]bool{}
	for _, path := range must(filepath.Glob("../../driver/aws/*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, call := range input.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			calls[call[1]+":"+call[2]] = true
		}
	}
	// This one needs no permission.
	delete(calls, "sts:GetCallerIdentity")
	listed := slices.DeleteFunc(slices.Sorted(maps.Keys(allowed(t))), func(action string) bool {
		return !strings.HasPrefix(action, "cloudformation:") && !strings.HasPrefix(action, "ssm:")
	})
	if made := slices.Sorted(maps.Keys(calls)); !slices.Equal(listed, made) {
		t.Errorf("the policy allows %q, and the server calls %q", listed, made)
	}
}

func TestServerPolicyCoversEveryTypeOfResourceByItsName(t *testing.T) {
	s, resources := everything(t, ireland, 63)[strings.Repeat("c", 63)], allowed(t)
	site := s.Site
	site.Account.Prefix = "stackbridge"
	type need struct{ action, arn string }
	needs := map[string]need{
		"AWS::IAM::Role":                  {"iam:CreateRole", site.PodRole().ARN},
		"AWS::KMS::Alias":                 {"kms:CreateAlias", site.Key("k").ARN},
		"AWS::KMS::Key":                   {"kms:CreateKey", "*"},
		"AWS::Lambda::EventSourceMapping": {"lambda:CreateEventSourceMapping", "*"},
		"AWS::Lambda::Function":           {"lambda:CreateFunction", site.Function("k").ARN},
		"AWS::Logs::LogGroup": {
			"logs:CreateLogGroup", "arn:aws:logs:eu-west-1:123456789012:log-group:/aws/lambda/" + site.Function("k").Name,
		},
		"AWS::S3::Bucket":        {"s3:CreateBucket", site.Bucket("k").ARN},
		"AWS::S3::BucketPolicy":  {"s3:PutBucketPolicy", site.Bucket("k").ARN},
		"AWS::SNS::Subscription": {"sns:Subscribe", site.Topic("k").ARN},
		"AWS::SNS::Topic":        {"sns:CreateTopic", site.Topic("k").ARN},
		"AWS::SQS::Queue":        {"sqs:CreateQueue", site.DeadLetters("k").ARN},
		"AWS::SQS::QueuePolicy":  {"sqs:SetQueueAttributes", site.Queue("k").ARN},
	}
	body, _ := s.Template()
	types := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`AWS::\w+::\w+`).FindAllString(string(body), -1))))
	if known := slices.Sorted(maps.Keys(needs)); !slices.Equal(types, known) {
		t.Errorf("templates have %q, and the policy was written for %q", types, known)
	}
	needs["the stack"] = need{"cloudformation:CreateStack", "arn:aws:cloudformation:eu-west-1:123456789012:stack/" + site.StackName()}
	for what, n := range needs {
		covers := func(pattern string) bool { return strings.HasPrefix(n.arn, strings.TrimSuffix(pattern, "*")) }
		if !slices.ContainsFunc(resources[n.action], covers) {
			t.Errorf("%s needs %s on %s, which is allowed on %q", what, n.action, n.arn, resources[n.action])
		}
	}
}
