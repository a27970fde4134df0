// Package cli is the stackbridge command line.
//
// Each command has a file of its name, and a longer output is in COMMAND_text.go. The files cli_* hold what the commands
// share, serve_* the server's settings, and wait_* the progress and the verdict of every command that has --wait.
package cli

//go:generate go test -run ^TestReference$ . -update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
)

// Run carries out the command that args name, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// The server starts this program again to render charts.
	renderer.Main()
	c := &console{in: stdin, out: stdout, err: stderr, getenv: os.Getenv, environ: os.Environ(), terminal: terminalSize}
	c.configDir = userConfigDir()
	c.browse = browser.OpenURL
	return c.run(ctx, args)
}

// console is all that a command knows of its process.
type console struct {
	in       io.Reader
	out, err io.Writer
	getenv   func(string) string
	// environ lists the variables, as NAME=value.
	environ []string
	// terminal measures a stream, if it is a terminal.
	terminal func(stream any) (size, bool)
	// configDir holds the saved logins, unless a variable names another.
	configDir string
	// browse opens an address in the user's browser.
	browse func(address string) error
}

func (c *console) run(ctx context.Context, args []string) int {
	cmd, understood, err := c.execute(ctx, args)
	if err == nil {
		return exitDone
	}
	if errors.Is(err, errDiffers) {
		return exitFailed
	}
	if !understood {
		err = badInput("%w\nRun '%s --help' for usage.", err, cmd.CommandPath())
	}
	say(c.err, "Error: %s", err)
	if exitCode(err) == exitBadInput && cmd.Flags().Changed("reason") && reasonLooksSplit(args) {
		say(c.err, "If the reason has several words, put it in quotes.")
	}
	return exitCode(err)
}

// execute also reports whether the command line was understood, so that the command has started.
func (c *console) execute(ctx context.Context, args []string) (cmd *cobra.Command, understood bool, err error) {
	root := c.root()
	// Cobra reports a command that is not found.
	if found, rest, err := root.Find(args); err == nil {
		if err := checkValues(found, rest); err != nil {
			return found, false, err
		}
	}
	// Given nil, cobra would read the process's own arguments.
	root.SetArgs(append([]string{}, args...))
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra would make its own checks only after this.
		err := cmp.Or(checkExclusive(cmd), checkTimeout(cmd), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	cmd, err = root.ExecuteContextC(ctx)
	return cmd, understood, err
}

func (c *console) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "stackbridge",
		Short: "Release applications through Flux, with a true verdict",
		Long: `stackbridge renders application descriptions as Flux objects, releases them in
dependency order, and gives a verdict on each release within a deadline.

Commands that talk to a server read STACKBRIDGE_SERVER and STACKBRIDGE_TOKEN, or
else what stackbridge login has saved.

Exit codes: 0 done, 1 failed, 2 bad input or usage, 3 timed out, 4 no verdict yet
when a wait's own --timeout was up.`,
		Example: `  # Check the documents in this folder, release them, and wait for the verdict
  stackbridge validate -f .
  stackbridge apply -f . --wait`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.in)
	root.SetOut(c.out)
	root.SetErr(c.err)
	root.SetVersionTemplate(versionLine() + "\n")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Work offline", c.validateCommand(), c.renderCommand(), c.importCommand(), c.convertCommand())
	group("Make changes",
		c.applyCommand(), c.cloneCommand(), c.setCommand(), c.unsetCommand(), c.secretCommand(), c.refreshCommand(), c.deleteCommand())
	group("Promote", c.promoteCommand(), c.rolloutCommand(), c.approveCommand(), c.rejectCommand())
	group("Step in",
		c.retryCommand(), c.restartCommand(), c.skipHooksCommand(),
		c.rollbackCommand(), c.hotfixCommand(), c.suspendCommand(), c.resumeCommand(),
		c.extendCommand(), c.adoptCommand(), c.restoreCommand())
	group("Look and wait",
		c.diffCommand(), c.getCommand(), c.statusCommand(), c.waitCommand(), c.whyCommand(), c.logsCommand(),
		c.versionsCommand(), c.historyCommand(), c.eventsCommand(), c.blameCommand(),
		c.usageCommand(), c.checkCommand(), c.exportCommand())
	group("Sign in", c.loginCommand(), c.logoutCommand(), c.whoamiCommand(), c.tokenCommand())
	root.AddCommand(c.serveCommand(), c.versionCommand(), c.completionCommand())
	addReasonFlags(root)
	return root
}

// parent makes cmd a command that only holds subcommands, of which there must be two or more.
func parent(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	var names []string
	for _, child := range children {
		names = append(names, child.Name())
	}
	// Otherwise a misspelt command would print help, and exit with 0.
	cmd.DisableFlagParsing = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
			return cmd.Help()
		}
		last := len(names) - 1
		return badInput("%s needs one of %s and %s", cmd.Name(), strings.Join(names[:last], ", "), names[last])
	}
	cmd.AddCommand(children...)
	return cmd
}

const (
	exitDone      = 0
	exitFailed    = 1
	exitBadInput  = 2
	exitTimedOut  = 3
	exitNoVerdict = 4
)

// exitError is an error that picks its exit code.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitBadInput}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	switch status := client.StatusCode(err); {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return exitFailed
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError:
		return exitBadInput
	}
	return exitFailed
}

// joinVerdicts joins the errors of several waits. A failure counts before a timeout, and that before a wait with no verdict yet.
func joinVerdicts(errs []error) error {
	code := exitNoVerdict
	for _, err := range errs {
		switch {
		case err == nil, exitCode(err) == exitNoVerdict:
		case exitCode(err) == exitTimedOut && code != exitFailed:
			code = exitTimedOut
		default:
			code = exitFailed
		}
	}
	if err := errors.Join(errs...); err != nil {
		return exitError{err, code}
	}
	return nil
}
