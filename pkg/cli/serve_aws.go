package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
)

// These names are the pxf operator's too.
const (
	awsVariable             = "OPERATOR_ADAPTERS_IAAS_AWS_ENABLED"
	awsOIDCVariable         = "OPERATOR_ADAPTERS_IAAS_AWS_OIDC_PROVIDER_URL"
	awsTimeoutVariable      = "OPERATOR_ADAPTERS_IAAS_AWS_CLOUDFORMATION_WATCHTIMEOUTMINUTES"
	secretsProviderVariable = "OPERATOR_ADAPTERS_IAAS_OPERATORSECRETS_PROVIDER"
	secretsStoreVariable    = "OPERATOR_ADAPTERS_IAAS_OPERATORSECRETS_STORE"
)

const providerAWS = "aws"

// awsOptions are the settings that only decide what the server is given.
type awsOptions struct {
	enabled         bool
	provider, store string
}

func (o *serveOptions) addAWSFlags(flags *pflag.FlagSet) {
	o.StackTimeout = 15 * time.Minute
	o.aws = awsOptions{provider: providerAWS, store: "ssm"}
	flags.BoolVar(&o.aws.enabled, "aws", false, "use AWS, with the credentials that its SDK finds (also $"+awsVariable+")")
	flags.StringVar(&o.OIDCProvider, "aws-oidc-provider", "", "the OIDC issuer's `URL` for Clusters whose aws names none (also $"+awsOIDCVariable+")")
	flags.Var((*timeout)(&o.StackTimeout), "aws-stack-timeout",
		"the time that a CloudFormation stack gets, unless its component says; a bare number is minutes (also $"+awsTimeoutVariable+")")
	flags.Var(anyCase{choice{&o.aws.provider, []string{providerAWS, "kubernetes"}}}, "secrets-provider",
		"who keeps stored secrets where there is AWS: aws, kubernetes (also $"+secretsProviderVariable+")")
	flags.Var(anyCase{choice{&o.aws.store, []string{"ssm"}}}, "secrets-store", "where AWS keeps them: ssm (also $"+secretsStoreVariable+")")
}

// loadAWS starts the SDK, but only if AWS is on.
func (o *serveOptions) loadAWS(ctx context.Context) (err error) {
	o.WithoutSSM = !o.aws.enabled || o.aws.provider != providerAWS
	if o.aws.enabled {
		o.AWS, err = aws.New(ctx)
	}
	if o.OIDCProvider != "" {
		err = errors.Join(err, o.from.blame(model.CheckIssuer(o.OIDCProvider), "aws-oidc-provider"))
	}
	return err
}

// anyCase is a choice that may be written in capitals.
type anyCase struct{ choice }

func (c anyCase) Set(word string) error { return c.choice.Set(strings.ToLower(word)) }
