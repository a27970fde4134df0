package cli

import (
	"context"
	"errors"
	"strings"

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
	flags.BoolVar(&o.aws.enabled, "aws", false, "use AWS, with the credentials that its SDK finds (also $"+awsVariable+")")
	flags.StringVar(&o.OIDCProvider, "aws-oidc-provider", "",
		"the OIDC issuer's `URL` for Clusters whose aws names none (also $"+awsOIDCVariable+")")
	flags.Var(parsed(&o.StackTimeout, "duration", "15m", model.ParseDuration), "aws-stack-timeout",
		"the time that a CloudFormation stack gets, unless its component says; a bare number is minutes (also $"+awsTimeoutVariable+")")
	flags.Var(anyCase(choice(&o.aws.provider, providerAWS, "kubernetes")), "secrets-provider",
		"who keeps stored secrets where there is AWS: aws, kubernetes (also $"+secretsProviderVariable+")")
	flags.Var(anyCase(choice(&o.aws.store, "ssm")), "secrets-store", "where AWS keeps them: ssm (also $"+secretsStoreVariable+")")
}

// loadAWS starts the SDK, but only if AWS is on.
func (o *serveOptions) loadAWS(ctx context.Context) (err error) {
	o.WithoutSSM = !o.aws.enabled || o.aws.provider != providerAWS
	if o.aws.enabled {
		o.AWS, err = aws.New(ctx)
	}
	return errors.Join(err, o.checkIfGiven("aws-oidc-provider", o.OIDCProvider, model.CheckIssuer))
}

// anyCase lets a flag's words be written in capitals.
func anyCase(v flagValue) flagValue {
	return flagValue{v.placeholder, v.initial, func(word string) error { return v.set(strings.ToLower(word)) }}
}
