// Package aws is all that talks to AWS: Parameter Store, and the driver for CloudFormation stacks.
//
// Credentials and endpoints come from the SDK's own variables and files.
package aws

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/sync/semaphore"
)

// requestTimeout limits one attempt at one call.
const requestTimeout = 20 * time.Second

// Account is where a call acts.
type Account struct {
	ID, Region string
	// RoleARN, if set, is assumed for every call.
	RoleARN string
}

// Client reaches any number of accounts. A server has one, so that all its calls share the limits.
type Client struct {
	base sdk.Config
	pace pace

	mu       sync.Mutex
	sessions map[Account]*session
	// limits are keyed without the role, as AWS's own are.
	limits map[Account]*limits
}

// New reads the SDK's settings. It connects to nothing.
func New(ctx context.Context) (*Client, error) {
	base, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("cannot read the AWS settings: %w", err)
	}
	return newClient(base, usualPace), nil
}

func newClient(base sdk.Config, p pace) *Client {
	base.Retryer = p.retryer
	return &Client{base: base, pace: p, sessions: map[Account]*session{}, limits: map[Account]*limits{}}
}

// session holds the SDK's clients for one account.
type session struct {
	*limits
	sts    *sts.Client
	ssm    *ssm.Client
	stacks *cloudformation.Client

	verifying *semaphore.Weighted
	verified  bool
}

// open returns an account's session, once the credentials are known to be that account's.
// Another account would answer too, and say of every stack that there is none.
func (c *Client) open(ctx context.Context, account Account) (*session, error) {
	s := c.session(account)
	if err := s.verifying.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.verifying.Release(1)
	if s.verified {
		return s, nil
	}
	identity, err := s.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", errSignIn, account.ID, brief(err))
	}
	if actual := sdk.ToString(identity.Account); actual != account.ID {
		return nil, fmt.Errorf("%w %s, not %s; correct them, or the Cluster's aws.accountId or aws.roleArn",
			errWrongAccount, cmp.Or(actual, "unknown"), account.ID)
	}
	s.verified = true
	return s, nil
}

func (c *Client) session(account Account) *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, ok := c.sessions[account]; ok {
		return s
	}
	place := Account{ID: account.ID, Region: account.Region}
	if c.limits[place] == nil {
		c.limits[place] = c.pace.limits()
	}
	shared, cfg := c.limits[place], c.base.Copy()
	cfg.Region = account.Region
	if account.RoleARN != "" {
		cfg.Credentials = sdk.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), account.RoleARN,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "stackbridge" }))
	}
	c.sessions[account] = &session{
		limits:    shared,
		sts:       sts.NewFromConfig(cfg, sts.WithAPIOptions(limitedBy(shared.stackCalls))),
		ssm:       ssm.NewFromConfig(cfg, ssm.WithAPIOptions(limitedBy(shared.parameterCalls))),
		stacks:    cloudformation.NewFromConfig(cfg, cloudformation.WithAPIOptions(limitedBy(shared.stackCalls))),
		verifying: semaphore.NewWeighted(1),
	}
	return c.sessions[account]
}

// within calls f with an account's session, and gives up on it in time for a verdict.
func (c *Client) within(ctx context.Context, account Account, f func(context.Context, *session) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.pace.timeout)
	defer cancel()
	s, err := c.open(ctx, account)
	if err == nil {
		err = f(ctx, s)
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: no answer within %s", errUnreachable, c.pace.timeout)
	}
	return err
}
