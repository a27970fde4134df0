package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

// choiceFlag adds a choice, whose default is its first word.
func choiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, words ...string) {
	*value = words[0]
	cmd.Flags().VarP(choice{value, words}, name, shorthand, usage+": "+strings.Join(words, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "string" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New("must be one of " + strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// timeout is a flag that is written like an Environment's timeout.
type timeout time.Duration

func timeoutFlag(cmd *cobra.Command, value *time.Duration, usage string) {
	*value = model.DefaultTimeout
	cmd.Flags().Var((*timeout)(value), "timeout", usage+"; a bare number is minutes")
}

func (t *timeout) String() string { return span(time.Duration(*t)) }
func (*timeout) Type() string     { return "duration" }

func (t *timeout) Set(text string) error {
	d, err := model.ParseDuration(text)
	*t = timeout(d)
	return err
}

// tenant is a flag that takes a tenant's name. An empty one is refused, so
// that an unset shell variable cannot stand for the default tenant.
type tenant string

func tenantFlag(cmd *cobra.Command, value *string) {
	usage := `the tenant (default "default")`
	if cmd.Flags().Lookup("file") != nil {
		usage = `the tenant of documents that name no metadata.namespace (default "default")`
	}
	cmd.Flags().VarP((*tenant)(value), "tenant", "n", usage)
	_ = cmd.RegisterFlagCompletionFunc("tenant", cobra.NoFileCompletions)
}

func (t *tenant) String() string { return string(*t) }
func (*tenant) Type() string     { return "string" }

func (t *tenant) Set(name string) error {
	*t = tenant(name)
	return model.CheckName(name)
}

// tenantList is a flag that takes tenants' names in any case, with commas between.
type tenantList []string

func (l *tenantList) String() string { return strings.Join(*l, ",") }
func (*tenantList) Type() string     { return "names" }

func (l *tenantList) Set(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if err := model.CheckName(name); err != nil {
			return err
		}
		if !slices.Contains(*l, name) {
			*l = append(*l, name)
		}
	}
	return nil
}

func waitFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "wait", false, "wait for the verdict, and exit with it")
}

func selectorFlag(cmd *cobra.Command, value *string) {
	cmd.Flags().StringVarP(value, "selector", "l", "", "pick environments by their labels, as in stage=prod,region!=eu")
}

func allowReplaceFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "allow-replace", false, "consent to the losses that diff lists, such as a volume claim")
}

const dryRunNote = "This was a dry run: nothing was stored."

// dryRunFlag comes after waitFlag.
func dryRunFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "dry-run", false, "show what would change, and store nothing")
	cmd.MarkFlagsMutuallyExclusive("wait", "dry-run")
}
