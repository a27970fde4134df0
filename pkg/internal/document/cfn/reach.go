package cfn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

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

var image = regexp.MustCompile(`^(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.([a-z0-9.-]+)/((?:[a-z0-9]+[._/-])*[a-z0-9]+)(:\w[\w.-]{0,127}|@sha256:[0-9a-f]{64})$`)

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
