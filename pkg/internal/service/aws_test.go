package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (f fixture) withAWS() fixture {
	f.svc = service.New(f.store, service.Options{Timeout: time.Hour, AWS: true})
	f.Session = f.svc.As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants))
	return f
}

func cloudOf(fields string) string {
	return document("Stack", "shop", "components: {cloud: {aws: {"+fields+"}}}") + env("dev", "")
}

func awsCluster(more string) string {
	return document("Cluster", "local",
		`tenants: [default], aws: {accountId: "123456789012", region: eu-west-1, tenants: [default], `+more+"}")
}

func TestApplyRefusesBadAWSComponents(t *testing.T) {
	off := setUp(t, "default")
	f, bucket := off.withAWS(), cloudOf("buckets: {files: {}}")
	f.refuse(bucket, "the cluster local has no AWS account")
	off.refuse(awsCluster("")+bucket, "component cloud needs AWS, which is off on this server")
	f.refuse(awsCluster("")+cloudOf("buckets: {My_Files: {}}"), `"My_Files" is not a name`)

	var buckets strings.Builder
	for i := range 60 {
		fmt.Fprintf(&buckets, "b%d: {}, ", i)
	}
	f.refuse(awsCluster("")+cloudOf("buckets: {"+buckets.String()+"}"), "the template would have", "split the component")

	subscriber := cloudOf(`queues: {inbox: {subscriptions: {news: {topic: "arn:aws:sns:eu-west-1:210987654321:news"}}}}`)
	grant := func(tenant string) string {
		return awsCluster("grants: [{tenants: [" + tenant + `], arnPrefixes: ["arn:aws:sns:eu-west-1:210987654321:"]}]`)
	}
	f.refuse(grant("other")+subscriber, "neither the tenant default's own nor granted")
	f.apply(grant("default")+subscriber, "dev:1+")
}

func TestDroppingAWSDataNeedsConsent(t *testing.T) {
	f := setUp(t, "default").withAWS()
	f.apply(awsCluster("")+cloudOf("buckets: {files: {}}, queues: {jobs: {deletionPolicy: delete}}, topics: {news: {}}"), "dev:1+")
	f.activate("dev")
	f.apply(cloudOf("buckets: {files: {versioning: true}}, queues: {jobs: {deletionPolicy: delete}}"), "dev:2+")

	emptied := cloudOf("topics: {news: {}}")
	f.refuse(emptied, "-files-", "left behind with its data", "-jobs-", "deleted, with its data", "pass --allow-replace")
	f.refuse(awsCluster("prefix: other"), "-files-", "pass --allow-replace")
	_, err := f.try(emptied, true)
	f.must(err)
}
