package cfn

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// maxName is a bucket's limit, which is the tightest.
	maxName = 63
	// tenantHashSize is 60 bits: too many to search for a name that gets another tenant's hash.
	tenantHashSize = 12
	nameHashSize   = 10
)

// Site is where a stack belongs. Every name follows from it, so a change to how names are made replaces every resource.
type Site struct {
	// Account has only the tenant's grants.
	Account                                   v1alpha1.ClusterAWS
	Tenant, Environment, Namespace, Component string
}

// Named is a resource as others refer to it. Only a queue has a URL.
type Named struct{ Name, ARN, URL string }

// StackName is the name of the CloudFormation stack.
func (s Site) StackName() string { return s.name("stack") }

// Key names a key by its alias, because KMS picks the key's own ID.
func (s Site) Key(key string) Named {
	alias := "alias/" + s.name("key", key)
	return Named{Name: alias, ARN: s.arn("kms", alias)}
}

// Bucket names a bucket.
func (s Site) Bucket(key string) Named { return s.named("s3", "", s.name("bucket", key)) }

// Topic names a topic.
func (s Site) Topic(key string) Named { return s.named("sns", "", s.name("topic", key)) }

// Queue names a queue.
func (s Site) Queue(key string) Named { return s.queue(s.name("queue", key)) }

// DeadLetters names the queue for a queue's dead letters.
func (s Site) DeadLetters(key string) Named { return s.queue(s.name("queue", key, "dead")) }

// Function names a function.
func (s Site) Function(key string) Named {
	return s.named("lambda", "function:", s.name("function", key))
}

// PodRole names the role of Pods.
func (s Site) PodRole() Named { return s.named("iam", "role/", s.name("role")) }

func (s Site) functionRole(key string) Named { return s.named("iam", "role/", s.name("role", key)) }

func (s Site) queue(name string) Named {
	queue := s.named("sqs", "", name)
	queue.URL = "https://sqs." + s.Account.Region + "." + s.partition().domain + "/" + s.Account.AccountID + "/" + name
	return queue
}

func (s Site) named(service, typ, name string) Named {
	return Named{Name: name, ARN: s.arn(service, typ+name)}
}

func (s Site) arn(service, resource string) string {
	region, account := s.Account.Region, s.Account.AccountID
	switch service {
	case "s3":
		region = ""
		account = ""
	case "iam":
		region = ""
	}
	return strings.Join([]string{"arn", s.partition().name, service, region, account, resource}, ":")
}

// TenantPrefix starts all of a tenant's names, and no other's. It stands for the account
// and the region too, which the names of buckets and roles would not tell apart.
func (s Site) TenantPrefix() string {
	return s.Account.Prefix + "-" + hash(tenantHashSize, s.Account.AccountID, s.Account.Region, s.Tenant) + "-"
}

// name has words for people, the longest of them cut to fit, and a hash that keeps it distinct.
func (s Site) name(kind string, keys ...string) string {
	words := append([]string{s.Environment, s.Component}, keys...)
	prefix, suffix := s.TenantPrefix(), "-"+hash(nameHashSize, append([]string{kind}, words...)...)
	for len(prefix)+len(strings.Join(words, "-"))+len(suffix) > maxName {
		longest := slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		words[slices.Index(words, longest)] = strings.TrimRight(longest[:len(longest)-1], "-")
	}
	return prefix + strings.Join(words, "-") + suffix
}

// logicalID names a resource within its template, in letters and digits. No kind is the start of another.
func logicalID(kind string, keys ...string) string {
	words := strings.FieldsFunc(strings.Join(keys, "-"), func(r rune) bool { return r == '-' })
	var id strings.Builder
	id.WriteString(kind)
	for _, word := range words {
		id.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	if len(words) > 1 {
		// Without their dashes, a-1 and a1 would be the same.
		id.WriteString(strings.ToUpper(hash(8, keys...)))
	}
	return id.String()
}

func hash(size int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:size])
}

type partition struct{ regions, name, domain string }

var partitions = []partition{
	{"cn-", "aws-cn", "amazonaws.com.cn"},
	{"us-gov-", "aws-us-gov", "amazonaws.com"},
	{"eusc-", "aws-eusc", "amazonaws.eu"},
	{"us-iso-", "aws-iso", "c2s.ic.gov"},
	{"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
	{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
	{"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
	{"", "aws", "amazonaws.com"},
}

func (s Site) partition() partition {
	return partitions[slices.IndexFunc(partitions, func(p partition) bool { return strings.HasPrefix(s.Account.Region, p.regions) })]
}

// Anything is the resource that stands for all, and the grant that allows it.
const Anything = "*"

// own lists how the ARNs of the tenant's own resources start. Roles and stacks are
// left out: whoever may change those can do all that the server can.
func (s Site) own() []string {
	name, folder := s.TenantPrefix(), s.Account.Prefix+"/"+s.Tenant+"/"
	return []string{
		s.arn("s3", name), s.arn("sns", name), s.arn("sqs", name), s.arn("kms", "alias/"+name),
		s.arn("lambda", "function:"+name), s.arn("logs", "log-group:"+logFolder+name),
		s.arn("ssm", "parameter/"+folder), s.arn("ecr", "repository/"+folder),
	}
}

// Reaches says whether all that an ARN matches is the tenant's own or granted to it.
// No prefix holds a wildcard, so one that follows it cannot lead out of it.
func (s Site) Reaches(arn string) bool {
	prefixes := s.own()
	for _, grant := range s.Account.Grants {
		prefixes = append(prefixes, grant.ARNPrefixes...)
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return prefix == Anything || strings.HasPrefix(arn, prefix) })
}

var image = regexp.MustCompile(
	`^(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.([a-z0-9.-]+)/((?:[a-z0-9]+[._/-])*[a-z0-9]+)(:\w[\w.-]{0,127}|@sha256:[0-9a-f]{64})$`)

// Repository gives the ARN of an image's repository, which Lambda needs to be in its own region.
func (s Site) Repository(uri string) (string, error) {
	parts := image.FindStringSubmatch(uri)
	if parts == nil || parts[2] != s.Account.Region || parts[3] != s.partition().domain {
		return "", fmt.Errorf("an image in ECR in the cluster's region, such as %s.dkr.ecr.%s.%s/%s/%s/NAME:TAG",
			s.Account.AccountID, s.Account.Region, s.partition().domain, s.Account.Prefix, s.Tenant)
	}
	s.Account.AccountID = parts[1]
	return s.arn("ecr", "repository/"+parts[4]), nil
}
