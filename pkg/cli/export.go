package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

func (c *console) exportCommand() *cobra.Command {
	var (
		dir  string
		flux bool
	)
	cmd := &cobra.Command{
		Use:   "export [ENVIRONMENT]",
		Short: "Print all documents, or one environment as plain Flux objects",
		Long: `Print the documents of what a tenant runs, ready for apply on an empty installation.
Values from set and promote are written into them. A change that was rolled back, or
that waits for resume, is left out. Where an Environment names a version of a Stack
that has several, those need an apply each: --dir writes a file for each.

With --flux, print what one environment runs now as objects that need only Flux.

Warnings on standard error say what is not carried.`,
		Example: `  # Copy everything to another installation
  stackbridge export -A --dir copy
  for file in copy/*.yaml; do stackbridge apply --server "$NEW" -f "$file" || break; done

  # Run an environment without stackbridge
  stackbridge export prod --flux > prod.yaml`,
		Args: arguments("[ENVIRONMENT]"),
	}
	cmd.Flags().StringVar(&dir, "dir", "", "write numbered files to this new or empty `folder`, to apply in order")
	cmd.Flags().BoolVar(&flux, "flux", false, "print the environment's active revision as Flux objects")
	return c.acrossTenants(cmd, "export every tenant and every Cluster", func(ctx context.Context, r *remote, args []string) error {
		switch {
		case flux != (len(args) == 1):
			return badInput("give an environment together with --flux, or neither; stackbridge get environment NAME prints one document")
		case !flux:
			return c.exportDocuments(ctx, r, dir)
		case dir != "" || r.tenant == v1alpha1.AllTenants:
			return badInput("--flux prints one environment, so it takes neither --dir nor --all-tenants")
		}
		export, err := r.ExportFlux(ctx, r.tenant, args[0])
		if err != nil {
			return err
		}
		c.warnAll(export.Warnings)
		return writeStream(c.out, export.Objects)
	})
}

func (c *console) exportDocuments(ctx context.Context, r *remote, dir string) error {
	export, err := r.Export(ctx, r.tenant)
	if err != nil {
		return err
	}
	c.warnAll(export.Warnings)
	switch steps := export.Steps; {
	case len(steps) == 0 || len(steps[0].Documents) == 0:
		return badInput("there are no documents to export; name a tenant with -n, or all with -A")
	case dir != "":
		return c.writeSteps(dir, steps)
	case len(steps) > 1:
		return badInput("an Environment needs an earlier or a named version of its Stack, " +
			"and each version needs an apply; write them with --dir FOLDER")
	default:
		return writeStream(c.out, steps[0].Documents)
	}
}

func (c *console) writeSteps(dir string, steps []v1alpha1.ExportStep) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return badInput("%s is not empty, and what it holds would be applied too; name a new folder", dir)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return badInput("%w", err)
	}
	// Equal widths make a shell list the files in order.
	width := len(strconv.Itoa(len(steps)))
	for i, step := range steps {
		content := "stacks"
		if i == len(steps)-1 {
			content = "all"
		}
		var text bytes.Buffer
		if err := writeStream(&text, step.Documents); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%0*d-%s.yaml", width, i+1, content)), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	say(c.out, "Wrote %s to %s. Apply one at a time, in order.", phrase.Count(len(steps), "file"), dir)
	return nil
}
