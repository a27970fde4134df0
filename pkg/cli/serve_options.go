package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/internal/app"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// serveOptions are the server's settings.
type serveOptions struct {
	app.Config
	listen, metricsListen, token   string
	tlsCert, tlsKey                string
	kubeconfig, context, namespace string
	logLevel, logFormat            string
	webhookURL, webhookSecret      string
	fluxURL                        string
	jwt                            auth.Config
	aws                            awsOptions

	// from lets an error name a setting as the user wrote it.
	from     origins
	tls      *tls.Config
	verifier *auth.Verifier
}

func (o *serveOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "the `address` to serve on")
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "the `address` to serve /metrics on, which needs no token (default: none)")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "the `path` of a PEM certificate chain, to serve HTTPS in place of HTTP")
	flags.StringVar(&o.tlsKey, "tls-key", "", "the `path` of the certificate's PEM key")
	flags.StringVar(&o.Database.URL, "database-url", "",
		"PostgreSQL, as a postgres:// or jdbc:postgresql:// URL, or a key=value string (required; also $DB_URL)")
	flags.StringVar(&o.Database.Name, "database-name", "", "the database, in place of the URL's (also $DB_NAME)")
	flags.StringVar(&o.Database.User, "database-user", "", "the database's user, in place of the URL's (also $DB_USERNAME)")
	flags.StringVar(&o.Database.Password, "database-password", "", "that user's password, in place of the URL's (also $DB_PASSWORD)")
	flags.StringVar(&o.Database.Schema, "database-schema", "",
		"the schema, which is created if absent (default: the URL's, or stackbridge; also $DB_SCHEMA_NAME)")
	flags.StringVar(&o.token, "token", "", "a bearer token with the role admin in all tenants (required unless JWTs are accepted)")
	jwtFlags(flags, &o.jwt)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "",
		"the `path` of a kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the Pod's account)")
	flags.StringVar(&o.context, "context", "", "the kubeconfig's context (default: its current one)")
	flags.StringVar(&o.namespace, "namespace", "", "the server's own namespace (default: the context's, or the Pod's)")
	flags.BoolVar(&o.Resources, "resources", true,
		"serve Stacks, Environments and Clusters as custom resources, where their CRDs are installed")
	flags.StringVar(&o.ResourceSelector, "resource-selector", "",
		"serve only the custom resources that match this label `selector` (default: all)")
	flags.StringVar(&o.ArtifactURL, "artifact-url", "",
		"the `URL` at which the Flux of the Cluster local reaches this server (default: that of --listen, if it names one address)")
	o.addNotificationFlags(flags)
	o.addAWSFlags(flags)
	o.addLimitFlags(flags)
	timeoutFlag(cmd, &o.Timeout, "the time from a request to its verdict, unless an Environment says (also $"+minutesVariable+")")
	choiceFlag(cmd, &o.logLevel, "log-level", "", "the least level to log", "info", "debug", "warn", "error")
	choiceFlag(cmd, &o.logFormat, "log-format", "", "the log's format", formatText, formatJSON)
}

// load reads the files that the settings name, and finds every fault that shows without connecting.
func (o *serveOptions) load() error {
	return errors.Join(
		o.from.blame(checkAddress(o.listen), "listen"),
		o.checkIfGiven("metrics-listen", o.metricsListen, checkAddress),
		o.loadTLS(),
		o.checkIfGiven("artifact-url", o.ArtifactURL, model.CheckArtifactURL),
		o.checkCaps(),
		o.checkDatabase(),
		o.checkSignIn(),
		o.findHome(),
		o.checkResourceSelector(),
		// The targets of notifications follow findHome, because Flux's events name the server's namespace.
		o.loadWebhook(),
		o.loadFlux(),
	)
}

// checkIfGiven checks a setting that may be empty.
func (o *serveOptions) checkIfGiven(flag, value string, check func(string) error) error {
	if value == "" {
		return nil
	}
	return o.from.blame(check(value), flag)
}

func checkAddress(address string) error {
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("must be HOST:PORT or :PORT, not %q", address)
	}
	return nil
}

func (o *serveOptions) findHome() (err error) {
	o.Home, err = kube.FindHome(o.kubeconfig, o.context, o.namespace)
	err = o.from.blame(err, "kubeconfig", "context")
	if o.namespace != "" && checkNamespace(o.namespace) != nil {
		err = errors.Join(err, o.from.blame(fmt.Errorf("%q cannot be the name of a namespace", o.namespace), "namespace"))
	}
	return err
}

func (o *serveOptions) checkDatabase() error {
	if o.Database.URL == "" {
		return errors.New("no database is given; set STACKBRIDGE_DATABASE_URL or DB_URL")
	}
	return o.from.blameDatabase(o.Database.Check())
}

// blameDatabase names the setting behind an error of the store, and returns other errors as they are.
func (o origins) blameDatabase(err error) error {
	fault, ok := errors.AsType[store.SettingError](err)
	if !ok {
		return err
	}
	flag := "database-" + string(fault.Setting)
	if o[flag] == "" {
		// What has no setting of its own came from the URL.
		flag = "database-url"
	}
	if fault.Setting == store.SettingPassword {
		// PostgreSQL does not say which of the two is wrong.
		return o.blame(fault, "database-user", flag)
	}
	return o.blame(fault, flag)
}

func (o *serveOptions) checkResourceSelector() error {
	if _, err := labels.Parse(o.ResourceSelector); err != nil {
		return o.from.blame(fmt.Errorf("must be a label selector such as team=shop: %w", err), "resource-selector")
	}
	return nil
}
