package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
)

const requestTimeout = 10 * time.Second

// Issuer is an OpenID Connect provider, as one client sees it.
type Issuer struct {
	signIn        v1alpha1.SignIn
	caFile        string
	client        *http.Client
	config        oauth2.Config
	revocationURL string
}

// Discover looks up an issuer's endpoints.
func Discover(ctx context.Context, signIn v1alpha1.SignIn, caFile string) (*Issuer, error) {
	roots, err := auth.RootCAs(caFile)
	if err != nil {
		return nil, err
	}
	i := &Issuer{signIn: signIn, caFile: caFile, client: auth.IssuerClient(roots)}
	i.client.Timeout = requestTimeout
	provider, err := oidc.NewProvider(i.context(ctx), signIn.Issuer)
	if err != nil {
		return nil, fmt.Errorf("looking up the issuer %s: %.300s", signIn.Issuer, err)
	}
	var more struct {
		RevocationURL string `json:"revocation_endpoint"`
	}
	err = provider.Claims(&more)
	i.revocationURL = more.RevocationURL
	i.config = oauth2.Config{ClientID: signIn.ClientID, Scopes: signIn.Scopes, Endpoint: provider.Endpoint()}
	// People's client is a public one, with no secret to put in a header.
	i.config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	return i, err
}

func (i *Issuer) context(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, i.client)
}

// audience is the parameter by which some issuers learn what a token is for. The others must ignore it.
func (i *Issuer) audience() url.Values {
	if i.signIn.Audience == "" || i.signIn.Audience == i.signIn.ClientID {
		return nil
	}
	return url.Values{"audience": {i.signIn.Audience}}
}

func (i *Issuer) options(more ...oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	for name, values := range i.audience() {
		more = append(more, oauth2.SetAuthURLParam(name, values[0]))
	}
	return more
}

// ByClientCredentials signs a pipeline in.
func (i *Issuer) ByClientCredentials(ctx context.Context, secret string) (Login, error) {
	config := clientcredentials.Config{
		ClientID: i.signIn.ClientID, ClientSecret: secret, Scopes: i.signIn.Scopes,
		TokenURL: i.config.Endpoint.TokenURL, EndpointParams: i.audience(),
	}
	login, err := i.finish(config.Token(i.context(ctx)))
	login.ClientCredentials = true
	login.RefreshToken = ""
	return login, err
}

// ByDevice signs a person in, who opens an address on any device and confirms a code there.
func (i *Issuer) ByDevice(ctx context.Context, show func(address, code string)) (Login, error) {
	if i.config.Endpoint.DeviceAuthURL == "" {
		return Login{}, errors.New("the issuer does not offer the device flow; leave out --device")
	}
	device, err := i.config.DeviceAuth(i.context(ctx), i.options()...)
	if err != nil {
		return Login{}, classify(err)
	}
	show(device.VerificationURI, device.UserCode)
	return i.finish(i.config.DeviceAccessToken(i.context(ctx), device))
}
