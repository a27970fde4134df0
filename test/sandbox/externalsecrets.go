package sandbox

import (
	"context"
	"fmt"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/externalsecrets"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// SecretStore names the ClusterSecretStore that reads moto's Parameter Store.
const SecretStore = "ssm"

const (
	externalSecretsModule = "github.com/external-secrets/external-secrets@v0.16.2"
	externalSecretsCRDs   = "config/crds/bases/"

	secretStore = `apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: %s}
spec:
  provider:
    aws: {service: ParameterStore, region: %s}
`
)

// RealExternalSecrets reports whether External Secrets Operator itself serves ExternalSecrets, and not the stand-in.
func (s *Sandbox) RealExternalSecrets() bool { return tools.RealExternalSecrets() != "" }

// ServeExternalSecrets starts moto, installs the CRDs and SecretStore, and serves them until the sandbox
// ends. Later calls do nothing. The garbage collector learns of the new kind within 30 s, and until
// then a Secret outlasts its ExternalSecret.
func (c *ControlPlane) ServeExternalSecrets(ctx context.Context) error {
	c.startingSecrets.Lock()
	defer c.startingSecrets.Unlock()
	if c.servesSecrets {
		return nil
	}
	aws, err := c.sandbox.AWS(ctx)
	if err != nil {
		return err
	}
	defer c.sandbox.installer.Announce("Starting to serve ExternalSecrets")()
	err = c.InstallModuleCRDs(ctx, externalSecretsModule,
		externalSecretsCRDs+"external-secrets.io_externalsecrets.yaml", externalSecretsCRDs+"external-secrets.io_clustersecretstores.yaml")
	if err != nil {
		return err
	}
	if _, err := c.Kubectl(ctx, fmt.Sprintf(secretStore, SecretStore, aws.Region), "apply", "--validate=false", "-f", "-"); err != nil {
		return err
	}
	var stop func()
	if c.sandbox.RealExternalSecrets() {
		stop, err = c.startExternalSecretsOperator(ctx, aws)
	} else {
		stop, err = externalsecrets.Start(c.Config, aws.URL, c.sandbox.LogPath("external-secrets"+c.suffix))
	}
	if err != nil {
		return err
	}
	c.sandbox.onStop(stop)
	c.servesSecrets = true
	return nil
}

func (c *ControlPlane) startExternalSecretsOperator(ctx context.Context, aws *AWS) (stop func(), err error) {
	// No flag turns off the controllers of these kinds.
	err = c.InstallModuleCRDs(ctx, externalSecretsModule,
		externalSecretsCRDs+"external-secrets.io_secretstores.yaml",
		externalSecretsCRDs+"generators.external-secrets.io_generatorstates.yaml")
	if err != nil {
		return nil, err
	}
	operator := c.process("external-secrets", "--metrics-addr=0", "--enable-leader-election=false", "--concurrent=4",
		"--enable-cluster-external-secret-reconciler=false",
		"--enable-push-secret-reconciler=false",
		"--enable-cluster-push-secret-reconciler=false")
	if operator.Args[0], err = c.sandbox.installer.Path(ctx, "external-secrets"); err != nil {
		return nil, err
	}
	// Its SDK is too old for AWS_ENDPOINT_URL.
	operator.Env = append(append(operator.Env, aws.Variables()...),
		"AWS_SSM_ENDPOINT="+aws.URL, "AWS_STS_ENDPOINT="+aws.URL, "AWS_SECRETSMANAGER_ENDPOINT="+aws.URL)
	operator.Ready = func(ctx context.Context) error {
		_, err := c.Kubectl(ctx, "", "wait", "--for=condition=Ready", "--timeout=5s", "clustersecretstore/"+SecretStore)
		return err
	}
	return func() { operator.Stop(syscall.SIGKILL) }, operator.Start(ctx)
}
