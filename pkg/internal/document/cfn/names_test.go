package cfn

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// label gives names that are short or as long as can be, and that differ late or only in their dashes.
func label(r *rand.Rand) string {
	name := strings.Repeat([]string{"a", "a-", "1-a"}[r.IntN(3)], 63)[:[]int{0, 1, 2, 60}[r.IntN(4)]]
	name = strings.ReplaceAll(name+[]string{"a", "1", "a-1", "a1", "-a", "-1"}[r.IntN(6)], "--", "-")
	return strings.TrimPrefix(name, "-")
}

func TestNamesAreValidDistinctAndTheTenantsOwn(t *testing.T) {
	// What suits a bucket and starts with a letter suits every other kind.
	valid := regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)+$`)
	r := rand.New(rand.NewPCG(6, 6))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	owners := map[string]string{}
	claim := func(name, owner string) {
		if other, taken := owners[name]; taken && other != owner {
			t.Fatalf("%s is the name of both %s and %s", name, other, owner)
		}
		owners[name] = owner
	}
	for range 3000 {
		s := Site{Tenant: label(r), Environment: label(r), Component: label(r), Account: v1alpha1.ClusterAWS{
			AccountID: pick("123456789012", "123456789013"), Region: pick("eu-west-1", "eu-west-2"),
			Prefix: pick("s", "stackbridge", "abcdefghijklmnop"),
		}}
		tenant := fmt.Sprint(s.Account, s.Tenant)
		claim(s.TenantPrefix(), tenant)
		key := pick(label(r), "dead", "a-dead")
		for what, name := range map[string]string{
			"stack": s.StackName(), "role": s.PodRole().Name, "role " + key: s.functionRole(key).Name,
			"key " + key:    strings.TrimPrefix(s.Key(key).Name, "alias/"),
			"bucket " + key: s.Bucket(key).Name, "topic " + key: s.Topic(key).Name, "function " + key: s.Function(key).Name,
			"queue " + key: s.Queue(key).Name, "dead letters " + key: s.DeadLetters(key).Name,
		} {
			if len(name) > 63 || !valid.MatchString(name) || !strings.HasPrefix(name, s.TenantPrefix()) ||
				!strings.HasPrefix(name, s.Account.Prefix+"-") {
				t.Fatalf("the %s of %+v is named %q", what, s, name)
			}
			claim(name, fmt.Sprint(tenant, " ", s.Environment, " ", s.Component, " ", what))
		}
		claim(logicalID("Queue", key), key)
		claim(logicalID("Trigger", key, s.Component), key+" "+s.Component)

		other := s
		other.Tenant = label(r)
		for _, own := range []Named{s.Key(key), s.Bucket(key), s.Topic(key), s.Queue(key), s.DeadLetters(key), s.Function(key)} {
			if !s.Reaches(own.ARN) || other.Reaches(own.ARN) != (other.Tenant == s.Tenant) {
				t.Fatalf("%s of %s, as seen by %s", own.ARN, s.Tenant, other.Tenant)
			}
		}
	}
}

// A change here would replace every resource that exists.
func TestNamesNeverChange(t *testing.T) {
	s := Site{Tenant: "default", Environment: "photos", Component: "cloud",
		Account: v1alpha1.ClusterAWS{AccountID: "123456789012", Region: "eu-west-1", Prefix: "stackbridge"}}
	long := s
	long.Environment = "a-preview-of-a-branch-with-a-long-name"
	long.Account.Region = "cn-north-1"
	got := strings.Join([]string{
		s.StackName(), s.Key("data").ARN, s.Bucket("files").ARN, s.Topic("uploads").ARN, s.Queue("inbox").URL, s.DeadLetters("inbox").ARN,
		s.Function("thumb").ARN, s.PodRole().ARN, long.Queue("inbox").ARN, long.Queue("inbox").URL, logicalID("Bucket", "user-files"),
	}, "\n")
	const want = `stackbridge-zkpquvf4alvm-photos-cloud-bifufsazqf
arn:aws:kms:eu-west-1:123456789012:alias/stackbridge-zkpquvf4alvm-photos-cloud-data-vhuygb3hv7
arn:aws:s3:::stackbridge-zkpquvf4alvm-photos-cloud-files-int2u47ek6
arn:aws:sns:eu-west-1:123456789012:stackbridge-zkpquvf4alvm-photos-cloud-uploads-4xdub27nrc
https://sqs.eu-west-1.amazonaws.com/123456789012/stackbridge-zkpquvf4alvm-photos-cloud-inbox-r7wrunvbwq
arn:aws:sqs:eu-west-1:123456789012:stackbridge-zkpquvf4alvm-photos-cloud-inbox-dead-vpkec2nqko
arn:aws:lambda:eu-west-1:123456789012:function:stackbridge-zkpquvf4alvm-photos-cloud-thumb-vnz7wc4tmf
arn:aws:iam::123456789012:role/stackbridge-zkpquvf4alvm-photos-cloud-vechffmpzl
arn:aws-cn:sqs:cn-north-1:123456789012:stackbridge-tsd4o6yals4y-a-preview-of-a-cloud-inbox-oqhfbjfhse
https://sqs.cn-north-1.amazonaws.com.cn/123456789012/stackbridge-tsd4o6yals4y-a-preview-of-a-cloud-inbox-oqhfbjfhse
BucketUserFiles7K76AR23`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
