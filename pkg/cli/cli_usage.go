package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkValues refuses a flag that would take the next flag as its value, as it does after an empty shell variable.
// Otherwise "--reason $WHY --dry-run" would make the change.
func checkValues(cmd *cobra.Command, args []string) error {
	cmd.InitDefaultHelpFlag()
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		flag, takesNext := flagIn(cmd, args[i])
		if !takesNext {
			continue
		}
		i++
		if next, _ := flagIn(cmd, args[i]); next != nil && !strings.Contains(args[i], " ") {
			return fmt.Errorf("--%s needs a value, but the flag --%s follows it; if that is the value, write --%[1]s=VALUE",
				flag.Name, next.Name)
		}
	}
	return nil
}

// flagIn gives the flag of cmd that arg is, or the last of a group such as -yl, and whether the next argument is its value.
func flagIn(cmd *cobra.Command, arg string) (flag *pflag.Flag, takesNext bool) {
	text, _, hasValue := strings.Cut(arg, "=")
	if name, ok := strings.CutPrefix(text, "--"); ok {
		flag = cmd.Flags().Lookup(name)
		return flag, flag != nil && flag.NoOptDefVal == "" && !hasValue
	}
	letters, ok := strings.CutPrefix(text, "-")
	if !ok {
		return nil, false
	}
	for i := range len(letters) {
		flag = cmd.Flags().ShorthandLookup(letters[i : i+1])
		if flag == nil {
			return nil, false
		}
		if flag.NoOptDefVal == "" {
			return flag, i == len(letters)-1 && !hasValue
		}
	}
	return flag, false
}

const excludes = "excludes"

// exclusiveFlags refuses two flags together.
func exclusiveFlags(cmd *cobra.Command, name, other string) {
	// Cobra's mark serves the completion, but its message is not for people.
	cmd.MarkFlagsMutuallyExclusive(name, other)
	flag := cmd.Flags().Lookup(name)
	flag.Annotations[excludes] = append(flag.Annotations[excludes], other)
}

func checkExclusive(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		for _, other := range flag.Annotations[excludes] {
			if cmd.Flags().Changed(other) {
				err = fmt.Errorf("give either --%s or --%s", flag.Name, other)
			}
		}
	})
	return err
}
