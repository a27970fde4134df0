package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/internal/app"
	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
)

func (c *console) serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API, the web page and the controller",
		Long: `Run the REST API, the web page and the controller until interrupted. It creates or
migrates its schema in PostgreSQL, and needs a cluster that runs Flux. While the
database is away, it runs and is not ready.

Each flag can be a variable instead: --database-url is STACKBRIDGE_DATABASE_URL,
and so on. Use variables for secrets, because other users can see arguments.
Some are also read from the variables that their descriptions name.`,
		Example: `  # On a workstation, against the kubeconfig's context "staging"
  export STACKBRIDGE_DATABASE_URL=postgres://stackbridge@localhost/stackbridge
  export STACKBRIDGE_TOKEN=$(openssl rand -hex 32)
  stackbridge serve --context staging

  # In a Pod
  stackbridge serve --listen :8080 --metrics-listen :9090 --log-format json`,
		Args: arguments(),
	}
	o.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var unread error
		o.from, unread = c.readSettings(cmd.Flags(), settingsOf(cmd)...)
		o.Log = c.logger(o.logLevel, o.logFormat)
		// A misspelt name may be the reason for a fault, so this comes first.
		warnOfUnknownVariables(o.Log, c.environ, settingsOf(cmd))
		if err := errors.Join(unread, o.load(), o.loadVerifier(cmd.Context()), o.loadAWS(cmd.Context())); err != nil {
			return badInput("%w", err)
		}
		ctx, restore := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer restore()
		// A second signal ends the process at once.
		context.AfterFunc(ctx, restore)
		return o.from.blameDatabase(serve(ctx, o))
	}
	return cmd
}

func (c *console) logger(level, format string) *slog.Logger {
	var least slog.Level
	// The flag takes only words that slog knows.
	_ = least.UnmarshalText([]byte(level))
	options := &slog.HandlerOptions{Level: least}
	if format == formatJSON {
		return slog.New(slog.NewJSONHandler(c.err, options))
	}
	return slog.New(slog.NewTextHandler(c.err, options))
}

// serve runs until ctx ends, or until the API or the controller fails.
func serve(ctx context.Context, o serveOptions) error {
	// A port that is taken must show before the controller touches anything.
	listener, err := o.open(ctx, o.listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	var metrics net.Listener
	if o.metricsListen != "" {
		if metrics, err = o.open(ctx, o.metricsListen); err != nil {
			return fmt.Errorf("%s: %w", o.from["metrics-listen"], err)
		}
		defer func() { _ = metrics.Close() }()
	}

	o.ArtifactURL = cmp.Or(o.ArtifactURL, o.urlOf(listener.Addr()))
	application, err := app.New(o.Config)
	if err != nil {
		return err
	}
	defer application.Close()
	api := rest.New(application.Service, rest.Options{
		Token: o.token, JWT: o.verifier, Version: version(), Log: o.Log, Metrics: application.Metrics,
	})

	o.Log.Info("serving", "address", listener.Addr().String(), "tls", o.tls != nil, "version", version(), "timeout", span(o.Timeout))
	defer o.Log.Info("stopped")
	running, ctx := errgroup.WithContext(ctx)
	if metrics != nil {
		o.Log.Info("serving metrics", "address", metrics.Addr().String())
		running.Go(func() error { return api.ServeMetrics(ctx, metrics) })
	}
	running.Go(func() error { return application.Run(ctx) })
	running.Go(func() error { return api.Serve(ctx, listener) })
	return running.Wait()
}

// open listens on an address, with TLS if that is on.
func (o *serveOptions) open(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil || o.tls == nil {
		return listener, err
	}
	return tls.NewListener(listener, o.tls), nil
}

// urlOf is empty for a listener on all addresses, because it is not known which of them Flux can reach.
func (o *serveOptions) urlOf(listening net.Addr) string {
	if address, ok := listening.(*net.TCPAddr); !ok || address.IP.IsUnspecified() {
		return ""
	}
	if o.tls != nil {
		return "https://" + listening.String()
	}
	return "http://" + listening.String()
}
