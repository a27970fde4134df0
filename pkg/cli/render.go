package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func (c *console) renderCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "render -f PATH",
		Short: "Print the objects that documents stand for, without a server",
		Long: `Print the Kubernetes and Flux objects of every Environment given, in release
order: as YAML documents, or as one JSON List. It checks what validate does,
and needs no server or cluster.`,
		Example: `  # See what Flux would be given
  stackbridge render -f stack.yaml -f environments/preprod.yaml

  # List the objects' kinds and names
  stackbridge render -f . -o json | jq -r '.items[] | .kind + "/" + .metadata.name'`,
	}
	choiceFlag(cmd, &format, "output", "o", "the format", formatYAML, formatJSON)
	return c.offline(cmd, func(bundle *model.Bundle, objects []json.RawMessage) error {
		if len(bundle.Environments) == 0 {
			return badInput("there is no Environment among the documents, so nothing to render")
		}
		if format == formatJSON {
			return write(c.out, format, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
		}
		return writeStream(c.out, objects)
	})
}
