package model

import (
	"slices"
	"strings"
	"testing"
)

const (
	awsAccount = `accountId: "123456789012", region: eu-west-1, tenants: [default]`
	awsCluster = "tenants: [default]\naws: {" + awsAccount + `, oidcProvider: oidc.example.com, grants: [
  {tenants: [default], arnPrefixes: ["arn:aws:s3:::shared/"]}, {tenants: [other], arnPrefixes: ["*"]}]}`
	ownImage = "image: 123456789012.dkr.ecr.eu-west-1.amazonaws.com/stackbridge/default/f:1"
	// ownPrefix starts the names of the tenant default in awsCluster.
	ownPrefix = "stackbridge-zkpquvf4alvm-"
)

func cloud(fields string) input { return component("aws: {" + fields + "}").withCluster(awsCluster) }

func allowing(action, resource string) input {
	return cloud(`role: {serviceAccounts: [api], statements: {s: {actions: ["` + action + `"], resources: ["` + resource + `"]}}}`)
}

func function(fields string) input {
	return cloud("queues: {q: {}}, functions: {f: {" + ownImage + ", " + fields + "}}")
}

func TestReadingAWSOutputsGivesNamesAndOrder(t *testing.T) {
	resolved := input{cluster: awsCluster, stack: `
components:
  cloud:
    aws: {buckets: {files: {}}, queues: {inbox: {deadLetterAfter: "${{ 2 + 3 }}"}}, role: {serviceAccounts: [api]}}
  api:
    helm:
      {` + chart + `, values: {
        bucket: "${{ components.cloud.outputs.buckets.files.name }}",
        dead: "${{ components.cloud.outputs.queues.inbox.deadLetters.url }}",
        role: "${{ components.cloud.outputs.roleArn }}"}}`}.resolve(t)
	stack, api := resolved.Components[0].AWS, resolved.Components[1]
	wantJSON(t, api.Helm.Release.Values,
		`{"bucket":"`+stack.Bucket("files").Name+`","dead":"`+stack.DeadLetters("inbox").URL+`","role":"`+stack.PodRole().ARN+`"}`)
	if !slices.Equal(api.DependsOn, []string{"cloud"}) || stack.Queues["inbox"].DeadLetterAfter != 5 {
		t.Errorf("api depends on %v, and the queues are %+v", api.DependsOn, stack.Queues)
	}
}

func TestStatementsReachOnlyWhatIsOwnOrGranted(t *testing.T) {
	for _, arn := range []string{
		"arn:aws:s3:::" + ownPrefix + "*", "arn:aws:sqs:eu-west-1:123456789012:" + ownPrefix + "prod-*", "arn:aws:s3:::shared/*",
		"arn:aws:ssm:eu-west-1:123456789012:parameter/stackbridge/default/dev/*",
	} {
		allowing("s3:*", arn).resolve(t)
	}
	allowing("xray:Put*", "*").withCluster(strings.Replace(awsCluster, "other", "default", 1)).resolve(t)

	for _, arn := range []string{
		"*", "arn:aws:s3:::*", "arn:aws:s3:::stackbridge-*", "arn:aws:s3:::shared-too/*",
		"arn:aws:s3:::" + strings.TrimSuffix(ownPrefix, "-") + "*",
		"arn:aws:sqs:*:123456789012:" + ownPrefix + "*", "arn:aws:sqs:eu-west-1:210987654321:" + ownPrefix + "*",
		"arn:aws:ssm:eu-west-1:123456789012:parameter/stackbridge/default*", "arn:aws:kms:eu-west-1:123456789012:key/*",
		"arn:aws:iam::123456789012:role/" + ownPrefix + "*", "arn:aws:cloudformation:eu-west-1:123456789012:stack/" + ownPrefix + "*",
	} {
		_, problems := validate(allowing("sts:AssumeRole", arn).files()...)
		wantOne(t, problems, "aws.role.statements.s.resources[0]: "+arn+" is neither the tenant default's own nor granted")
	}
}

func TestAWSRefusals(t *testing.T) {
	const bucket, role, own = "buckets: {files: {}}", "role: {serviceAccounts: [api]}", "arn:aws:s3:::" + ownPrefix
	reader := `, web: {helm: {` + chart + `, values: {b: "${{ components.api.outputs.buckets.files.name }}"}}}}`
	subscribed := func(subscriptions string) input {
		return cloud("topics: {news: {}}, queues: {q: {subscriptions: {" + subscriptions + "}}}")
	}
	refusals(t, map[string]input{
		"api.aws: the cluster local has no AWS account": {stack: "components: {api: {aws: {" + bucket + "}}" + reader},
		"does not let the tenant default use its AWS": cloud(bucket).
			withCluster(strings.Replace(awsCluster, "tenants: [default],", "", 1)),
		"spec.aws.region": cloud(bucket).
			withCluster(strings.Replace(awsCluster, "eu-west-1", "europe", 1)),
		"aws.role: a role needs the issuer": cloud(role).withCluster("tenants: [default]\naws: {" + awsAccount + "}"),
		`outputs.buckets has no "files"; did you mean`: {
			stack: "components: {api: {aws: {buckets: {file: {}}}}" + reader, cluster: awsCluster,
		},
		"api.aws: needs a resource":                         cloud(""),
		`buckets.My_Files: "My_Files" is not a name`:        cloud("buckets: {My_Files: {}}"),
		`files.key: unknown key "dta"; did you mean "data"`: cloud("keys: {data: {}}, buckets: {files: {key: dta}}"),
		"q.key: the key k has deletionPolicy: delete":       cloud("keys: {k: {deletionPolicy: delete}}, queues: {q: {key: k}}"),

		`s.topic: unknown topic "olds"`:                  subscribed("s: {topic: olds}"),
		"s.topic: is required":                           subscribed("s: {}"),
		"the subscription a has the same topic":          subscribed("a: {topic: news}, b: {topic: news}"),
		"is not the ARN of one standard topic":           subscribed(`s: {topic: "arn:aws:sns:eu-west-1:123456789012:` + ownPrefix + `*"}`),
		"s.topic: arn:aws:sns:eu-west-1:123456789012:x ": subscribed(`s: {topic: "arn:aws:sns:eu-west-1:123456789012:x"}`),

		`f.queues[0]: unknown queue "inbox"`:         function("queues: [inbox]"),
		"raise the queue's visibilityTimeoutSeconds": function("queues: [q], timeoutSeconds: 31"),
		"env.AB: CloudFormation would fill in":       function(`env: {AB: "x{{resolve:ssm:/a}}"}`),
		"env.CD: CloudFormation would fill in":       function(`env: {CD: "${{ '{' + '{resolve:ssm:/a' }}"}`),
		"env.Ref: CloudFormation would take Ref":     function("env: {Ref: Role}"),
		"is not a variable name":                     function(`env: {"Fn::ImportValue": x}`),
		"env.AWS_REGION: this variable is set":       function("env: {AWS_REGION: x}"),
		"f.env: the variables would have 4105 bytes": function("env: {AB: " + strings.Repeat("x", 4096) + "}"),
		"is not an image in ECR in the cluster's region": cloud("functions: {f: {" +
			strings.Replace(ownImage, "eu-west-1", "eu-west-2", 1) + "}}"),
		"repository/stackbridge/other/f is neither": cloud("functions: {f: {" +
			strings.Replace(ownImage, "default", "other", 1) + "}}"),
		"api.aws: the template would have":             cloud("buckets: {" + repeat(60, "b#: {}, ") + "}"),
		"role.serviceAccounts: the trust policy would": cloud("role: {serviceAccounts: [" + repeat(60, "account#, ") + "]}"),
		"aws.role: the role's policy would have":       allowing("s3:*", own+strings.Repeat("x", 10_240)),
		"with iam actions a role could widen":          allowing("iam:PutRolePolicy", own),
		"with cloudformation actions":                  allowing("cloudformation:*", own),
		`"IAM:*" is not an action`:                     allowing("IAM:*", own),
		`"*" is not an action`:                         allowing("*", own),
		"{{resolve:ssm:a}}\" is not an ARN":            allowing("s3:*", own+"{{resolve:ssm:a}}"),
		"s.notActions: unknown field": cloud(`role: {serviceAccounts: [a], ` +
			`statements: {s: {actions: ["s3:*"], resources: ["` + own + `"], notActions: []}}}`),
		"role.serviceAccounts: is empty":           cloud("role: {serviceAccounts: []}"),
		"serviceAccounts[0]: the name stackbridge": cloud("role: {serviceAccounts: [stackbridge]}"),
		"every Pod that names no account":          cloud("role: {serviceAccounts: [default]}"),
		"components a and b would share the ServiceAccount": {
			stack: "components: {a: {aws: {" + role + "}}, b: {aws: {" + role + "}}}", cluster: awsCluster,
		},
	})
}
