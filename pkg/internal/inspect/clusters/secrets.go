package clusters

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/secrets"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// namespacePatience lets a secret be set right after the first apply.
const namespacePatience = 10 * time.Second

// Vault returns the place of an environment's stored secrets.
func (c Clusters) Vault(ctx context.Context, env store.Environment, cluster *model.Cluster) (secrets.Vault, error) {
	if folder := cluster.ParameterFolder(env.Tenant, env.Name); folder != "" {
		account := cluster.Account(env.Tenant)
		return parameters{c.AWS, aws.Account{ID: account.AccountID, Region: account.Region, RoleARN: account.RoleARN}, folder}, nil
	}
	unfiltered, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, withheld.Errorf(err, "cluster %s cannot be seen; %s", env.Cluster, withheld.Advice(env.Cluster))
	}
	live := kube.Discreet(unfiltered, c.Log.With("cluster", env.Cluster))
	// A tenant can ask for any namespace, so only the mark shows that it is theirs.
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, namespacePatience, true, func(ctx context.Context) (bool, error) {
		ns, err := driver.Namespace(ctx, live, env.Namespace)
		if err != nil || ns == nil {
			return false, err
		}
		if mark := driver.MarkOf(ns); mark.Installation != c.Store.Installation() || mark.Environment != env.UID {
			return false, errors.New("namespace " + env.Namespace + " is not the environment's until it is adopted")
		}
		return true, nil
	})
	if wait.Interrupted(err) {
		err = errors.New("namespace " + env.Namespace + " does not exist yet")
	}
	return secrets.InNamespace{Live: live, Namespace: env.Namespace}, err
}

// parameters is a Vault that is a folder of Parameter Store.
type parameters struct {
	client  *aws.Client
	account aws.Account
	folder  string
}

func (parameters) Check(value []byte) error { return aws.CheckValue(value) }

func (p parameters) Put(ctx context.Context, name string, value []byte) error {
	return p.client.PutParameter(ctx, p.account, p.folder+"/"+name, value)
}

func (p parameters) List(ctx context.Context) ([]v1alpha1.StoredSecret, error) {
	return p.client.Parameters(ctx, p.account, p.folder)
}

func (p parameters) Delete(ctx context.Context, name string) (bool, error) {
	return p.client.DeleteParameter(ctx, p.account, p.folder+"/"+name)
}
