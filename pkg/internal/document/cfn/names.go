package cfn

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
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
