package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	// progressFD is the pipe to the command that started the supervisor; readyLine ends it.
	progressFD = 3
	readyLine  = "ready"
)

// runSupervise is the background process that owns what "up" or "try" asked for.
func runSupervise(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args)
	syscall.CloseOnExec(progressFD)
	syscall.CloseOnExec(pageFD)
	progress := os.NewFile(progressFD, "progress")
	err := supervise(ctx, progress)
	if err != nil {
		_, _ = fmt.Fprintln(progress, err)
	}
	return err
}

func supervise(ctx context.Context, progress *os.File) error {
	current, running, err := loadState()
	if err != nil {
		return err
	}
	inside, err := sandbox.Isolated(ctx)
	if err != nil {
		return err
	}
	if inside {
		return superviseInside(ctx, current, progress)
	}
	if running || current.Dir == "" {
		return errors.New(`"supervise" is run by "up" and "try"`)
	}
	// The id is saved first, so that it is right whenever the lock is held.
	current.PID = os.Getpid()
	if err := current.save(); err != nil {
		return err
	}
	lock := flock.New(aliveLock)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()

	if current.Mode.RealNode {
		return superviseFromOutside(ctx, current.Dir, progress)
	}
	return runSandbox(ctx, current, progress)
}

// runSandbox starts what the state asks for, and stops it when ctx ends.
func runSandbox(ctx context.Context, current state, progress io.Writer) (err error) {
	trying := current.Mode.Context != ""
	box, err := sandbox.Start(ctx, sandbox.Options{
		Dir: current.Dir, DatabaseOnly: trying, RealNode: current.Mode.RealNode, Progress: progress,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop(), os.RemoveAll(envFile)) }()
	current.Sources = box.Sources
	current.StandIn = !trying && !box.RealHelmController()
	variables := box.Variables()

	var aws *sandbox.AWS
	if current.Mode.AWS {
		if aws, err = box.AWS(ctx); err == nil {
			err = box.ServeExternalSecrets(ctx)
		}
		if err != nil {
			return err
		}
		current.SecretsStandIn = !box.RealExternalSecrets()
		variables = append(variables, aws.Variables()...)
	}
	if !current.Mode.NoServer {
		server, err := serve(ctx, box, current.Mode.Context, aws)
		if err != nil {
			return err
		}
		current.Server = server.URL
		if current.Mode.RealNode {
			if current.Server, err = showPage(server.URL); err != nil {
				return err
			}
		}
		variables = append(variables, server.Variables()...)
		variables = append(variables, "SANDBOX_METRICS="+server.MetricsURL+"/metrics", "SANDBOX_PAGE="+current.Server+"/ui/")
	}
	if err := errors.Join(current.writeEnv(box.BinDir, variables), current.save()); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(progress, readyLine); err != nil {
		return fmt.Errorf("the command that asked for the sandbox is gone: %w", err)
	}
	<-ctx.Done()
	return nil
}

// serve starts the server, on the user's context if there is one. The AWS may be nil.
func serve(ctx context.Context, box *sandbox.Sandbox, kubeContext string, aws *sandbox.AWS) (*sandbox.Server, error) {
	if kubeContext != "" {
		return box.StartServer(ctx, sandbox.ServerOptions{Args: []string{"--context", kubeContext}})
	}
	options := sandbox.ServerOptions{Args: []string{"--resources"}}
	if aws != nil {
		options.Env = aws.ServerVariables()
	}
	server, err := box.StartServer(ctx, options)
	if err != nil {
		return nil, err
	}
	return server, errors.Join(box.InstallCRDs(ctx), addClusters(ctx, box, server, aws))
}

func (s state) writeEnv(bin string, variables []string) error {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	var script []byte
	if s.Mode.RealNode {
		// On the host, the node's addresses could be those of a real network.
		script = fmt.Appendf(script, "[ \"$(readlink /proc/self/ns/net)\" = %s ] || { echo 'Use: make sandbox-shell' >&2; return 1; }\n",
			quote(s.Network))
		variables = append(variables, "SANDBOX_NODE=real", "SANDBOX_CACHE="+os.Getenv("SANDBOX_CACHE"), "NO_PROXY=*", "no_proxy=*")
	}
	script = fmt.Appendf(script, "export PATH=%s:\"$PATH\"\n", quote(bin))
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		script = fmt.Appendf(script, "export %s=%s\n", name, quote(value))
	}
	return os.WriteFile(envFile, script, 0o600)
}
