package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

func runUp(ctx context.Context, flags *flag.FlagSet, args []string) error {
	noServer := flags.Bool("no-server", false, "do not start stackbridge")
	aws := flags.Bool("aws", false, "start moto, serve ExternalSecrets, and turn AWS on in the server")
	node := flags.String("node", "simulated", "simulated, or real to run containers")
	parse(flags, args)
	switch {
	case *node != "simulated" && *node != "real":
		return fmt.Errorf("the node is simulated or real, not %q", *node)
	case *node == "real" && *aws:
		return errors.New("AWS is imitated only with the simulated node; leave out AWS=1 or NODE=real")
	}
	return up(ctx, mode{NoServer: *noServer, AWS: *aws, RealNode: *node == "real"})
}

func runTry(ctx context.Context, flags *flag.FlagSet, args []string) error {
	name := flags.String("context", "", "context of your kubeconfig, whose cluster runs Flux")
	parse(flags, args)
	if *name == "" {
		return errors.New("name a context of your kubeconfig: make try CONTEXT=name")
	}
	// The server runs in another folder.
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	for i, file := range rules.Precedence {
		var err error
		if rules.Precedence[i], err = filepath.Abs(file); err != nil {
			return err
		}
	}
	config, err := rules.Load()
	if err != nil {
		return err
	}
	if config.Contexts[*name] == nil {
		return fmt.Errorf("your kubeconfig has no context %q; it has %q", *name, slices.Sorted(maps.Keys(config.Contexts)))
	}
	if err := os.Setenv("KUBECONFIG", strings.Join(rules.Precedence, ":")); err != nil {
		return err
	}
	return up(ctx, mode{Context: *name})
}

func up(ctx context.Context, want mode) error {
	unlock, err := takeTurn(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	current, running, err := loadState()
	switch {
	case err != nil:
		return err
	case running && current.Mode.covers(want):
		current.describe("is already running")
		return nil
	case current.Mode != want && (running || current.Mode.Context != ""):
		return fmt.Errorf("there is already %s; remove it first with: make sandbox-down", current.Mode)
	}

	// The database of "try" records what runs in a real cluster, so only "down" removes it.
	if _, err := os.Stat(current.Dir); err != nil || current.Mode.Context == "" {
		if err := current.remove(); err != nil {
			return err
		}
		current = state{Mode: want}
		if current.Dir, err = proc.WorkDir(); err != nil {
			return err
		}
	}
	if err := current.save(); err != nil {
		return err
	}
	if err := spawn(ctx, current.Dir); err != nil {
		return err
	}
	current, _, err = loadState()
	if err == nil {
		current.describe("is ready")
	}
	return err
}

// spawn starts the supervisor in a session of its own, and relays its progress until it is ready.
func spawn(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := proc.OpenLog(filepath.Join(dir, "supervisor.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	progress, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = progress.Close() }()
	cmd := exec.Command(self, "supervise")
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{writer}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Start(), writer.Close()); err != nil {
		return err
	}

	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if lines.Text() == readyLine {
			return nil
		}
		fmt.Fprintln(os.Stderr, lines.Text())
	}
	return fmt.Errorf("did not start (%v); the logs are in %s", cmd.Wait(), dir)
}

func runDown(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args)
	unlock, err := takeTurn(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	current, running, err := loadState()
	if err != nil {
		return err
	}
	if current.Dir == "" {
		fmt.Println("No sandbox is running.")
		return nil
	}
	// The recorded process id means another process in there.
	if running && current.Mode.RealNode && !current.outside() {
		return errors.New("this shell is inside the sandbox; leave it first with: exit")
	}
	if running && !current.stop(ctx, syscall.SIGTERM, time.Minute) && !current.stop(ctx, syscall.SIGKILL, 10*time.Second) {
		return fmt.Errorf("the supervisor, process %d, does not end", current.PID)
	}
	if err := current.remove(); err != nil {
		return err
	}
	fmt.Println("The sandbox is stopped and its data removed.")
	return nil
}
