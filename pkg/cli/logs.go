package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// logTime has a fixed width, as in kubectl's output.
const logTime = "2006-01-02T15:04:05.000000000Z07:00"

func (c *console) logsCommand() *cobra.Command {
	var options v1alpha1.LogOptions
	var format string
	cmd := &cobra.Command{
		Use:   "logs ENVIRONMENT COMPONENT",
		Short: "Print the logs of a component's Pods",
		Long: `Print the logs of all containers of a component's Pods and hooks, in the order of
time. It needs the role deployer, and no access to the cluster.

The values of the Secrets that the Pods read are masked. What is left out, and why,
goes to standard error. Following ends after an hour.`,
		Example: `  stackbridge logs prod api --since 10m
  stackbridge logs prod api -f --tail 20

  # What it said before it crashed
  stackbridge logs prod api --previous`,
		Args: arguments("ENVIRONMENT", "COMPONENT"),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&options.Follow, "follow", "f", false, "go on with new lines, Pods and restarts")
	flags.BoolVarP(&options.Previous, "previous", "p", false, "print each container's run before its last restart")
	flags.Var(parsed(&options.Since, "duration", "", model.ParseTTL), "since", "leave out lines older than this, such as 30s, 2h or 1d")
	flags.StringVarP(&options.Container, "container", "c", "", "print only the containers of this name")
	flags.StringVar(&options.Pod, "pod", "", "print only the Pod of this name")
	tail := flags.Int("tail", -1, "print only this many last lines of each container; -1 is all")
	timestamps := flags.Bool("timestamps", false, "print each line's time")
	choiceFlag(cmd, &format, "output", "o", "the format", formatText, formatJSON)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		if *tail < -1 {
			return badInput("--tail cannot be negative")
		}
		if *tail >= 0 {
			options.Tail = tail
		}
		ref := client.ComponentRef{Tenant: r.tenant, Environment: args[0], Component: args[1]}
		return r.Logs(ctx, ref, options, func(e v1alpha1.LogEntry) error {
			switch {
			case format == formatJSON:
				data, _ := json.Marshal(e) // It was decoded from JSON.
				_, err := fmt.Fprintln(c.out, escapeControls(string(data)))
				return err
			case e.Notice != "":
				say(c.err, "Note: %s", oneLine(phrase.Clause(e.Source(), e.Notice)))
			case *timestamps:
				say(c.out, "[%s] %s %s", e.Source(), e.Time.Format(logTime), e.Text)
			default:
				say(c.out, "[%s] %s", e.Source(), e.Text)
			}
			return nil
		})
	})
}
