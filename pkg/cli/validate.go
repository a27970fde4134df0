package cli

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func (c *console) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check documents, without a server",
		Long: `Check documents without a server or a cluster, and list every problem with its
file, line and field. An Environment needs its Stack among the files, and its
Cluster too unless that is "local".`,
		Example: `  # Check every document in this folder and below
  stackbridge validate -f .

  # Check one environment against its stack
  stackbridge validate -f stack.yaml -f environments/preprod.yaml`,
	}
	return c.offline(cmd, func(bundle *model.Bundle, _ []json.RawMessage) error {
		say(c.out, "Valid: %s, %s, %s",
			phrase.Count(len(bundle.Stacks), "stack"),
			phrase.Count(len(bundle.Environments), "environment"),
			phrase.Count(len(bundle.Clusters), "cluster"))
		return nil
	})
}

// offline makes cmd one that checks and renders files, and then calls run.
func (c *console) offline(cmd *cobra.Command, run func(*model.Bundle, []json.RawMessage) error) *cobra.Command {
	var (
		paths          []string
		tenant         string
		defaultTimeout time.Duration
	)
	fileFlag(cmd, &paths)
	tenantFlag(cmd, &tenant)
	timeoutFlag(cmd, &defaultTimeout, "the server's default timeout, which a component's may not exceed")

	cmd.Args = arguments()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.fromEnvironment(cmd.Flags(), "timeout"); err != nil {
			return err
		}
		files, err := c.readFiles(paths)
		if err != nil {
			return err
		}
		bundle, problems := model.Parse(tenant, files...)
		environments, unresolved := bundle.Resolve(defaultTimeout)
		problems = append(problems, unresolved...)
		if len(problems) > 0 {
			return refused(problems)
		}
		var objects []json.RawMessage
		for _, environment := range environments {
			plan, err := render.Environment(environment)
			if err != nil {
				return fmt.Errorf("render environment %s: %w", environment.Name, err)
			}
			problems = append(problems, oversized(bundle, environment, plan)...)
			for _, node := range plan.Nodes {
				objects = append(objects, node.Spec)
			}
		}
		if len(problems) > 0 {
			return refused(problems)
		}
		return run(bundle, objects)
	}
	return cmd
}

// oversized reports each object that is too large for Kubernetes as a problem of its environment's document.
func oversized(bundle *model.Bundle, env *model.Resolved, plan engine.Plan) (problems model.Problems) {
	for _, problem := range render.Oversized(plan, nil) {
		for _, e := range bundle.Environments {
			if e.Tenant == env.Tenant && e.Name == env.Name {
				problems = append(problems, e.Problem("", "%s", problem))
			}
		}
	}
	return problems
}

func refused(problems model.Problems) error {
	return badInput("the documents have %s\n%s", phrase.Count(len(problems), "problem"), problems)
}
