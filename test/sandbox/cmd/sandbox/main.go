// Command sandbox installs, starts and stops the sandbox that docs/sandbox.md describes.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

const usage = `Usage: sandbox COMMAND

  up [--no-server] [--aws] [--node simulated|real]
                              start a sandbox in the background and write .sandbox/env
  try --context NAME          the same with only PostgreSQL and the server, on your own cluster
  down                        stop what up or try started, and remove its data
  shell [COMMAND...]          run a shell or a command with the sandbox's variables, inside a real node's namespaces
  demo                        publish and deploy examples/shop
  publish DIR                 push DIR/charts/* to the registry and DIR/deploy to Git
  install                     install every program that a sandbox needs
  tool NAME                   install one program and print its path
  postgres [--version 13|18]  run a throwaway PostgreSQL until standard input closes; prints its URL

Relative paths start at the root of the checkout.
`

var installer = tools.Installer{Progress: os.Stderr}

func main() {
	commands := map[string]func(context.Context, *flag.FlagSet, []string) error{
		"install": runInstall, "tool": runTool, "postgres": runPostgres,
		"up": runUp, "try": runTry, "down": runDown, "publish": runPublish, "supervise": runSupervise,
		"shell": runShell, "demo": runDemo,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	// A reader who went away must not prevent cleaning up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := enterCheckout()
	if err == nil {
		err = commands[os.Args[1]](ctx, flag.NewFlagSet(os.Args[1], flag.ExitOnError), os.Args[2:])
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

// enterCheckout undoes the -C of "go -C test run", so that paths mean what they mean to make.
func enterCheckout() error {
	root, err := tools.Checkout()
	if err != nil {
		return err
	}
	return os.Chdir(root)
}

// parse reads the flags, and exits unless exactly the named operands follow.
func parse(flags *flag.FlagSet, args []string, operands ...string) {
	_ = flags.Parse(args) // exits on errors
	if flags.NArg() != len(operands) {
		fmt.Fprintln(os.Stderr, "Usage: sandbox", flags.Name(), strings.Join(operands, " "))
		flags.PrintDefaults()
		os.Exit(2)
	}
}

func runInstall(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args)
	_, err := installer.All(ctx)
	return err
}

func runTool(ctx context.Context, flags *flag.FlagSet, args []string) error {
	parse(flags, args, "NAME")
	path, err := installer.Path(ctx, flags.Arg(0))
	if err == nil {
		fmt.Println(path)
	}
	return err
}
