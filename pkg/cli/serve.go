package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/internal/app"
	"github.com/stackbridge/stackbridge/pkg/internal/server"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

type serveOptions struct {
	app.Config
	listen, token       string
	logLevel, logFormat string
}

func (c *console) serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API and the controller",
		Long: `Run the REST API and the controller until interrupted. It creates or migrates its
schema in PostgreSQL, and needs a cluster that runs Flux.

Each flag can be a variable instead: --database-url is STACKBRIDGE_DATABASE_URL,
and so on. Use variables for secrets, because other users can see arguments.
The timeout is also read from ` + minutesVariable + `.`,
		Example: `  # On a workstation, against the kubeconfig's context "staging"
  export STACKBRIDGE_DATABASE_URL=postgres://stackbridge@localhost/stackbridge
  export STACKBRIDGE_TOKEN=$(openssl rand -hex 32)
  stackbridge serve --context staging

  # In a Pod
  stackbridge serve --listen :8080 --log-format json`,
		Args: arguments(),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "the `address` to serve HTTP on")
	flags.StringVar(&o.DatabaseURL, "database-url", "", "PostgreSQL, as a postgres:// URL or key=value string (required)")
	flags.StringVar(&o.DatabaseSchema, "database-schema", "stackbridge", "the schema, which is created if absent")
	flags.StringVar(&o.token, "token", "", "the administrator's bearer token (required)")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "the `path` of a kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the Pod's account)")
	flags.StringVar(&o.Context, "context", "", "the kubeconfig's context (default: its current one)")
	flags.StringVar(&o.Namespace, "namespace", "", "the server's own namespace (default: the context's, or the Pod's)")
	timeoutFlag(cmd, &o.Timeout, "the time from a request to its verdict, unless an Environment says")
	choiceFlag(cmd, &o.logLevel, "log-level", "", "the least level to log", "info", "debug", "warn", "error")
	choiceFlag(cmd, &o.logFormat, "log-format", "", "the log's format", formatText, formatJSON)

	var settings []string
	flags.VisitAll(func(flag *pflag.Flag) { settings = append(settings, flag.Name) })
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.fromEnvironment(flags, settings...); err != nil {
			return err
		}
		if err := o.check(); err != nil {
			return err
		}
		o.Log = c.logger(o.logLevel, o.logFormat)
		ctx, restore := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer restore()
		// A second signal ends the process at once.
		context.AfterFunc(ctx, restore)
		return serve(ctx, o)
	}
	return cmd
}

func (o serveOptions) check() error {
	var faults []error
	if o.DatabaseURL == "" {
		faults = append(faults, errors.New("no database is given; set STACKBRIDGE_DATABASE_URL"))
	}
	if o.token == "" {
		faults = append(faults, errors.New("no token is given, and there is no default; set STACKBRIDGE_TOKEN to a long random string"))
	}
	if _, _, err := net.SplitHostPort(o.listen); err != nil {
		faults = append(faults, fmt.Errorf("--listen takes HOST:PORT or :PORT, not %q", o.listen))
	}
	if err := errors.Join(append(faults, checkToken(o.token))...); err != nil {
		return badInput("%w", err)
	}
	return nil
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
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	// Once it has started, the application outlives ctx: the last requests still need the database.
	appCtx, stopApp := context.WithCancel(context.WithoutCancel(ctx))
	defer stopApp()
	detach := context.AfterFunc(ctx, stopApp)
	application, err := app.Start(appCtx, o.Config)
	detach()
	if errors.Is(err, store.ErrBadURL) {
		return badInput("%w", err)
	}
	if err != nil {
		return err
	}

	ctx, stopServing := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		ended <- application.Wait()
		stopServing()
	}()
	o.Log.Info("serving", "address", listener.Addr().String(), "version", version(), "timeout", span(o.Timeout))
	err = server.New(application.Service, server.Options{Token: o.token, Version: version(), Log: o.Log}).Serve(ctx, listener)
	stopApp()
	err = errors.Join(err, <-ended)
	o.Log.Info("stopped")
	return err
}
