package cfn_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/cfn"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

const root = "../../../.."

type place struct{ region, partition, domain, far string }

var (
	ireland = place{"eu-west-1", "aws", "amazonaws.com", "us-east-1"}
	beijing = place{"cn-north-1", "aws-cn", "amazonaws.com.cn", "cn-northwest-1"}
	govWest = place{"us-gov-west-1", "aws-us-gov", "amazonaws.com", "us-gov-east-1"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stacks gives the aws components of the only environment in files, by name.
func stacks(t *testing.T, files ...model.File) map[string]*cfn.Stack {
	t.Helper()
	bundle, problems := model.Parse("default", files...)
	resolved, more := bundle.Resolve(model.DefaultTimeout)
	problems = append(problems, more...)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	found := map[string]*cfn.Stack{}
	for _, c := range resolved[0].Components {
		if c.AWS != nil {
			found[c.Name] = c.AWS
		}
	}
	return found
}

// everything fills the test data with names of the given length. With 1, they are p, t, e, c and k.
func everything(t *testing.T, at place, length int) map[string]*cfn.Stack {
	t.Helper()
	name := func(letter string) string { return strings.Repeat(letter, length) }
	text := strings.NewReplacer("REGION", at.region, "PARTITION", at.partition, "DOMAIN", at.domain, "FAR", at.far,
		"PREFIX", strings.Repeat("p", min(length, 16)), "TENANT", name("t"),
		"ENVIRONMENT", name("e"), "COMPONENT", name("c"), "NAME", name("k"),
	).Replace(string(must(os.ReadFile("testdata/everything.yaml"))))
	return stacks(t, model.File{Name: "everything.yaml", Data: []byte(text)})
}

func TestTemplatesPassCfnLint(t *testing.T) {
	var example []model.File
	for _, path := range must(filepath.Glob(root + "/examples/aws/*.yaml")) {
		example = append(example, model.File{Name: path, Data: must(os.ReadFile(path))})
	}
	install := exec.CommandContext(t.Context(), "go", "-C", root+"/test", "run", "./sandbox/cmd/sandbox", "tool", "cfn-lint")
	install.Stderr = os.Stderr
	program := strings.TrimSpace(string(must(install.Output())))

	var paths []string
	// cfn-lint reads a template's own regions from its metadata, so one run does for all.
	add := func(name, region string, body []byte) {
		metadata := fmt.Sprintf(`{"Metadata":{"cfn-lint":{"config":{"regions":[%q]}}},`, region)
		paths = append(paths, filepath.Join(t.TempDir(), name+".json"))
		if err := os.WriteFile(paths[len(paths)-1], append([]byte(metadata), body[1:]...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, batch := range []map[string]*cfn.Stack{
		stacks(t, example...), everything(t, ireland, 1), everything(t, ireland, 63), everything(t, beijing, 63), everything(t, govWest, 8),
	} {
		for _, s := range batch {
			body, _ := s.Template()
			add(s.StackName(), s.Account.Region, body)
		}
	}
	// Its one finding shows that cfn-lint is looking.
	add("control", ireland.region, []byte(`{"Resources":{"Topic":{"Type":"AWS::SNS::Topic","Properties":{"Misspelt":1}}}}`))

	output, err := exec.CommandContext(t.Context(), program, append([]string{"--format", "parseable", "--"}, paths...)...).CombinedOutput()
	if findings := strings.Split(strings.TrimSpace(string(output)), "\n"); len(findings) != 1 ||
		!strings.HasPrefix(findings[0], paths[len(paths)-1]+":") {
		t.Errorf("cfn-lint on %d templates should find fault with control.json alone: %v\n%s", len(paths), err, output)
	}
}

// at gives, as JSON, what a dotted path leads to from the template's resources.
func at(s *cfn.Stack, path string) string {
	value, _ := s.Template()
	for key := range strings.SplitSeq("Resources."+path, ".") {
		fields := map[string]json.RawMessage{}
		if items := []json.RawMessage{}; json.Unmarshal(value, &items) == nil {
			for i, item := range items {
				fields[fmt.Sprint(i)] = item
			}
		} else if json.Unmarshal(value, &fields) != nil {
			return ""
		}
		value = fields[key]
	}
	return string(value)
}

func TestTemplate(t *testing.T) {
	all := everything(t, ireland, 1)
	s, reader := all["c"], all["reader"]
	const statements = ".Properties.Policies.0.PolicyDocument.Statement."
	senders := fmt.Sprintf(`{"ArnEquals":{"aws:SourceArn":[%q,"arn:aws:sns:us-east-1:210987654321:news"]}}`, s.Topic("k").ARN)
	for _, c := range []struct {
		stack      *cfn.Stack
		path, want string
	}{
		{s, "KeyK.DeletionPolicy", `"Retain"`},
		{s, "AliasK.DeletionPolicy", `"Retain"`},
		{s, "BucketK.UpdateReplacePolicy", `"Retain"`},
		{s, "TLSOnlyK.DeletionPolicy", `"Retain"`},
		{s, "DeadLettersK.DeletionPolicy", `"Retain"`},
		{s, "KeyScratch.DeletionPolicy", `"Delete"`},
		{s, "QueuePlain.UpdateReplacePolicy", `"Delete"`},
		{s, "BucketA1.Properties.BucketName", `"` + s.Bucket("a1").Name + `"`},
		{s, "BucketA1.Properties.PublicAccessBlockConfiguration.BlockPublicPolicy", "true"},
		{s, "TLSOnlyK.Properties.PolicyDocument.Statement.0.Condition", `{"Bool":{"aws:SecureTransport":"false"}}`},
		{s, "QueuePlain.Properties.SqsManagedSseEnabled", "true"},
		{s, "SendersK.Properties.PolicyDocument.Statement.0.Condition", senders},
		{s, "KeyK.Properties.KeyPolicy.Statement.1.Condition", senders},
		{s, "KeyScratch.Properties.KeyPolicy.Statement.1", ""},
		{s, "FunctionK.Properties.Environment.Variables.MODE", `"004"`},
		{s, "ExecutionRoleK" + statements + "1.Resource", `["` + s.Queue("k").ARN + `"]`},
		{s, "ExecutionRoleK" + statements + "2.Resource", `[{"Fn::GetAtt":["KeyK","Arn"]}]`},
		{s, "ExecutionRolePlain" + statements + "1", ""},
		{s, "ExecutionRolePlain.Properties.PermissionsBoundary", `"arn:aws:iam::123456789012:policy/boundary"`},
		{s, "Role.Properties.PermissionsBoundary", `"arn:aws:iam::123456789012:policy/boundary"`},
		{s, "Role.Properties.AssumeRolePolicyDocument.Statement", `[{"Effect":"Allow",` +
			`"Principal":{"Federated":"arn:aws:iam::123456789012:oidc-provider/oidc.example.com/id/0123"},` +
			`"Action":["sts:AssumeRoleWithWebIdentity"],` +
			`"Condition":{"StringEquals":{"oidc.example.com/id/0123:aud":"sts.amazonaws.com",` +
			`"oidc.example.com/id/0123:sub":["system:serviceaccount:e:k","system:serviceaccount:e:worker"]}}}]`},
		{reader, "Role" + statements + "0",
			`{"Effect":"Allow","Action":["kms:Decrypt"],"Resource":"arn:aws:kms:eu-west-1:123456789012:key/*",` +
				`"Condition":{"ForAnyValue:StringLike":{"kms:ResourceAliases":["` + s.Key("k").Name + `"]}}}`},
		{all["bare"], "Role.Properties.Policies", ""},
	} {
		if got := at(c.stack, c.path); got != c.want {
			t.Errorf("%s of %s:\ngot  %s\nwant %s", c.path, c.stack.Component, got, c.want)
		}
	}
	body, _ := s.Template()
	if strings.Contains(string(body), "Fn::Sub") {
		t.Error("Fn::Sub would read users' text")
	}
	for range 20 {
		if again, _ := everything(t, ireland, 1)["c"].Template(); string(again) != string(body) {
			t.Fatal("equal stacks gave different templates")
		}
	}
}
