package cli

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (c *console) setCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set ENVIRONMENT PARAMETER=VALUE...",
		Short: "Give values to parameters, and release them",
		Long: `Give values to an environment's parameters, all or none, without touching its
document. They outlast every apply that leaves that parameter as it was. Calls
from several pipelines at once all land.

A value is text where the parameter's schema allows a string, so 1.10 stays as it
is. Otherwise it is read as JSON.`,
		Example: `  # In a service's pipeline
  stackbridge set preprod apiTag=1.10 --wait

  stackbridge set preprod replicas=3 'regions=["eu","us"]' --dry-run`,
		Args: arguments("ENVIRONMENT", "PARAMETER=VALUE..."),
	}
	ch := changeFlags(cmd)
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		parameters, err := assignments(args[1:], func(i int) string { return fmt.Sprintf("argument %d", i+2) })
		if err != nil {
			return err
		}
		ch.asked = askedForParameters(parameters)
		return c.sendChange(ctx, r, ch, func(options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
			return r.Set(ctx, r.tenant, args[0], v1alpha1.SetRequest{Parameters: parameters, ChangeOptions: options})
		})
	})
}

// assignments names a bad one by its place, since it may be a secret.
func assignments(args []string, place func(int) string) (map[string]v1alpha1.Value, error) {
	values := map[string]v1alpha1.Value{}
	for i, arg := range args {
		name, text, ok := strings.Cut(arg, "=")
		switch {
		case !ok || name == "":
			return nil, badInput("%s is not PARAMETER=VALUE", place(i))
		case !utf8.ValidString(arg):
			return nil, badInput("%s is not UTF-8; encode binary data as base64", place(i))
		case values[name] != nil:
			return nil, badInput("%s is given twice; keep one", name)
		}
		values[name], _ = v1alpha1.ValueOf(text) // A string always encodes.
	}
	return values, nil
}
