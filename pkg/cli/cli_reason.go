package cli

import (
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

// changing lists the commands that change something on the server.
var changing = []string{
	"adopt", "apply", "approve", "clone", "delete", "extend", "hotfix", "promote", "refresh", "reject", "restart", "restore confirm",
	"resume", "retry", "rollback", "rollout abort", "rollout approve", "rollout pause", "rollout resume", "rollout start", "rollout undo",
	"secret delete", "secret set", "set", "skip-hooks", "suspend", "token create", "token revoke", "unset",
}

// addReasonFlags gives --reason to each changing command that has none of its own.
func addReasonFlags(root *cobra.Command) {
	for _, path := range changing {
		cmd, _, _ := root.Find(strings.Fields(path))
		if cmd.Flags().Lookup("reason") == nil {
			cmd.Flags().String("reason", "", "why, for the event log")
		}
	}
}

// reasonOption has the client send cmd's --reason, if it has one.
func reasonOption(cmd *cobra.Command) (client.Option, error) {
	reason, _ := cmd.Flags().GetString("reason")
	if len(reason) > v1alpha1.MaxReasonBytes || !utf8.ValidString(reason) {
		return nil, badInput("--reason takes at most %d bytes of UTF-8", v1alpha1.MaxReasonBytes)
	}
	return client.WithReason(reason), nil
}

// reasonLooksSplit reports whether a reason of one word is followed by a word that is no flag.
func reasonLooksSplit(args []string) bool {
	for i, arg := range args {
		reason, ok := strings.CutPrefix(arg, "--reason=")
		next := optional(args, i+1)
		if arg == "--reason" {
			reason = next
			next = optional(args, i+2)
		} else if !ok {
			continue
		}
		if !strings.Contains(reason, " ") && next != "" && !strings.HasPrefix(next, "-") {
			return true
		}
	}
	return false
}
