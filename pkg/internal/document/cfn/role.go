package cfn

import (
	"maps"
	"slices"
	"strings"
)

type statement struct {
	Effect    string   `json:"Effect"`
	Principal any      `json:"Principal,omitempty"`
	Action    []string `json:"Action"`
	Resource  any      `json:"Resource,omitempty"`
	Condition object   `json:"Condition,omitempty"`
}

func policy(statements ...statement) object {
	return object{"Version": "2012-10-17", "Statement": statements}
}

// fromTopics lets SNS act, for those topics alone.
func fromTopics(topics []string, resource string, actions ...string) statement {
	return statement{
		Effect: "Allow", Principal: object{"Service": "sns.amazonaws.com"}, Action: actions, Resource: resource,
		Condition: object{"ArnEquals": object{"aws:SourceArn": set(topics)}},
	}
}

type permissions []statement

func allow[T any](p *permissions, resources []T, actions ...string) {
	if len(resources) > 0 {
		*p = append(*p, statement{Effect: "Allow", Action: actions, Resource: resources})
	}
}

// grant adds a user's statements. IAM does not match a key by the ARN of its alias, so that becomes a condition.
func (p *permissions) grant(statements map[string]Statement) {
	for _, s := range sorted(statements) {
		var plain []string
		aliases := map[string][]string{}
		for _, arn := range set(s.Resources) {
			if parts := strings.SplitN(arn, ":", 6); len(parts) == 6 && parts[2] == "kms" && strings.HasPrefix(parts[5], "alias/") {
				keys := strings.TrimSuffix(arn, parts[5]) + "key/*"
				aliases[keys] = append(aliases[keys], parts[5])
			} else {
				plain = append(plain, arn)
			}
		}
		allow(p, plain, set(s.Actions)...)
		for keys, names := range sorted(aliases) {
			*p = append(*p, statement{
				Effect: "Allow", Action: set(s.Actions), Resource: keys,
				Condition: object{"ForAnyValue:StringLike": object{"kms:ResourceAliases": names}},
			})
		}
	}
}

func (t *template) podRole(r Role) {
	var buckets, queues []string
	for key := range sorted(t.Buckets) {
		buckets = append(buckets, t.Bucket(key).ARN, t.Bucket(key).ARN+"/*")
	}
	for key := range sorted(t.Queues) {
		queues = append(queues, each(t.queuesOf(key), func(q Named) string { return q.ARN })...)
	}
	var may permissions
	allow(&may, each(slices.Sorted(maps.Keys(t.Keys)), keyARN), "kms:Decrypt",
		"kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*")
	allow(&may, buckets, "s3:AbortMultipartUpload", "s3:DeleteObject", "s3:GetBucketLocation", "s3:GetObject", "s3:GetObjectVersion",
		"s3:ListBucket", "s3:ListBucketMultipartUploads", "s3:ListBucketVersions", "s3:ListMultipartUploadParts", "s3:PutObject")
	allow(&may, arns(t.Topics, t.Topic), "sns:GetTopicAttributes", "sns:Publish")
	allow(&may, queues, "sqs:ChangeMessageVisibility", "sqs:DeleteMessage",
		"sqs:GetQueueAttributes", "sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:SendMessage")
	allow(&may, arns(t.Functions, t.Function), "lambda:InvokeFunction")
	may.grant(r.Statements)

	issuer := t.Account.OIDCProvider
	subjects := each(set(r.ServiceAccounts), func(name string) string { return "system:serviceaccount:" + t.Namespace + ":" + name })
	trust := statement{
		Effect: "Allow", Principal: object{"Federated": t.arn("iam", "oidc-provider/"+issuer)},
		Action:    []string{"sts:AssumeRoleWithWebIdentity"},
		Condition: object{"StringEquals": object{issuer + ":aud": "sts.amazonaws.com", issuer + ":sub": subjects}},
	}
	t.limit(len(encode(policy(trust))), maxTrustPolicy, "the trust policy", "name fewer ServiceAccounts", "role", "serviceAccounts")
	t.role("Role", t.PodRole(), trust, may, "role")
}

// keyARNGrowth is at most how much longer the ARN of a key is than the reference that stands for it.
const keyARNGrowth = 64

func (t *template) role(id string, role Named, trust statement, may permissions, field ...string) {
	properties := object{"RoleName": role.Name, "AssumeRolePolicyDocument": policy(trust)}
	if len(may) > 0 {
		properties["Policies"] = []object{{"PolicyName": "stackbridge", "PolicyDocument": policy(may...)}}
		text := string(encode(policy(may...)))
		size := len(text) + keyARNGrowth*strings.Count(text, `"Fn::GetAtt"`)
		t.limit(size, maxInlinePolicy, "the role's policy", "use wildcards in its statements, or split the component", field...)
	}
	if boundary := t.Account.PermissionsBoundary; boundary != "" {
		properties["PermissionsBoundary"] = boundary
	}
	t.add(id, "AWS::IAM::Role", properties)
}

func arns[V any](resources map[string]V, name func(string) Named) []string {
	return each(slices.Sorted(maps.Keys(resources)), func(key string) string { return name(key).ARN })
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
