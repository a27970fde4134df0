package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/cfn"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// maxAWSEntries is more of one kind than fit in a template.
const maxAWSEntries = 250

func awsShape() *shape {
	policy := oneOf(v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyRetain)
	s := shapeOf[v1alpha1.AWS]().checks(checks{
		"keys.*.deletionPolicy":             policy,
		"buckets.*.deletionPolicy":          policy,
		"buckets.*.expireAfterDays":         between(1, 36_500),
		"queues.*.deletionPolicy":           policy,
		"queues.*.visibilityTimeoutSeconds": between(1, 43_200),
		"queues.*.deadLetterAfter":          between(1, 1000),
		"functions.*.architecture":          oneOf("x86_64", "arm64"),
		"functions.*.memoryMB":              between(128, 10_240),
		"functions.*.timeoutSeconds":        between(1, 900),
		"functions.*.env.*":                 checkPlainText,
		"role.serviceAccounts.*":            checkServiceAccount,
	}).require("queues.*.subscriptions.*.topic", "functions.*.image", "role.serviceAccounts")
	for _, path := range []string{"keys", "buckets", "topics", "queues", "queues.*.subscriptions", "functions"} {
		s.at(path).checkKey = CheckName
		s.at(path).most = maxAWSEntries
	}
	s.at("functions.*.env").checkKey = checkVariable
	for _, statements := range []*shape{s.at("functions.*.statements"), s.at("role.statements")} {
		statements.checkKey = CheckName
		statements.most = maxAWSEntries
		statements.checks(checks{"*.actions.*": checkAction, "*.resources.*": checkResource}).require("*.actions", "*.resources")
	}
	return s
}

// No check lets a brace into a template but checkPlainText, and none a $, which starts a variable in a policy.
var (
	checkResource = matches(`^(\*|arn:[a-z-]+:[a-z0-9-]+:[a-z0-9*-]*:[a-z0-9*]*:[\w+=,.@:/*?!#-]+)$`,
		"an ARN of letters, digits, wildcards and _+=,.@:/!#-")
	checkTopicARN     = matches(`^arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]{1,256}$`, "the ARN of one standard topic")
	checkActionName   = matches(`^[a-z0-9-]{1,64}:[A-Za-z0-9*]{1,128}$`, "an action such as s3:GetObject or s3:Get*")
	checkVariableName = matches(`^[A-Za-z]\w+$`, "a variable name of two or more letters, digits and _, that starts with a letter")

	dynamicReference = regexp.MustCompile(`(?i)\{\{\s*resolve\s*:`)

	lambdaVariables = strings.Fields(`
		AWS_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_DEFAULT_REGION AWS_EXECUTION_ENV AWS_LAMBDA_FUNCTION_MEMORY_SIZE
		AWS_LAMBDA_FUNCTION_NAME AWS_LAMBDA_FUNCTION_VERSION AWS_LAMBDA_INITIALIZATION_TYPE AWS_LAMBDA_LOG_GROUP_NAME
		AWS_LAMBDA_LOG_STREAM_NAME AWS_LAMBDA_RUNTIME_API AWS_REGION AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN LAMBDA_RUNTIME_DIR
		LAMBDA_TASK_ROOT`)
)

func checkPlainText(s string) error {
	if dynamicReference.MatchString(s) {
		return fault.New("CloudFormation would fill in {{resolve:...}} with the server's rights").
			Fix("let the function read the value itself")
	}
	return nil
}

func checkVariable(name string) error {
	switch {
	case name == "Ref" || name == "Condition":
		return fault.New("CloudFormation would take %s for one of its functions", name).Fix("choose another name")
	case slices.Contains(lambdaVariables, name):
		return fault.New("this variable is set for every function").Fix("remove it")
	}
	return checkVariableName(name)
}

func checkAction(action string) error {
	if service, _, _ := strings.Cut(action, ":"); service == "iam" || service == "cloudformation" {
		return fault.New("with %s actions a role could widen its own rights", service).Fix("remove it")
	}
	return checkActionName(action)
}

func checkServiceAccount(name string) error {
	switch name {
	case "stackbridge":
		return fault.New("the name stackbridge is that of the account that Flux deploys with").Fix("choose another")
	case "default":
		return fault.New("every Pod that names no account would get the role").Fix("choose another name than default")
	}
	return checkObjectName(name)
}

// awsSite says where a component's stack belongs, and whether the tenant has an account there.
func (at *site) awsSite(component string) (cfn.Site, bool) {
	if at == nil {
		return cfn.Site{}, false
	}
	s := cfn.Site{Tenant: at.env.Tenant, Environment: at.env.Name, Namespace: at.env.Namespace, Component: component}
	account := at.cluster.Account(s.Tenant)
	if account == nil || !at.cluster.spec().get("aws").sound() {
		return s, false
	}
	s.Account = *account
	return s, true
}

// awsOutputs are those that every aws component has. They follow from the keys of body.
// Without a site, only their keys are right.
func awsOutputs(at *site, component string, body *node) *node {
	s, _ := at.awsSite(component)
	outputs := mapping{}
	for kind, name := range map[string]func(string) cfn.Named{
		"keys": s.Key, "buckets": s.Bucket, "topics": s.Topic, "queues": s.Queue, "functions": s.Function,
	} {
		resources, all := body.get(kind), map[string]any{}
		for _, key := range resources.keys() {
			one := namedOutputs(name(key))
			if kind == "queues" && resources.get(key, "deadLetterAfter") != nil {
				one["deadLetters"] = namedOutputs(s.DeadLetters(key))
			}
			all[key] = one
		}
		outputs[kind] = fromPlain(body.below(kind, nil), all)
		if resources.broken() {
			outputs[kind] = resources
		}
	}
	if body.get("role") != nil {
		outputs["roleArn"] = body.below("role", s.PodRole().ARN)
	}
	return body.with(outputs)
}

func namedOutputs(n cfn.Named) map[string]any {
	outputs := map[string]any{"name": n.Name, "arn": n.ARN}
	if n.URL != "" {
		outputs["url"] = n.URL
	}
	return outputs
}
