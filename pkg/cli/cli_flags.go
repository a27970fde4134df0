package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// flagValue is the value of a flag that has a syntax of ours.
type flagValue struct {
	// placeholder and initial are what help shows after the flag's name, and as its default.
	placeholder, initial string
	set                  func(text string) error
}

func (v flagValue) Type() string          { return v.placeholder }
func (v flagValue) String() string        { return v.initial }
func (v flagValue) Set(text string) error { return v.set(text) }

// parsed gives a flag that stores in value what parse makes of its text. It starts with initial, unless that is empty.
func parsed[T any](value *T, placeholder, initial string, parse func(string) (T, error)) flagValue {
	set := func(text string) error {
		result, err := parse(text)
		if err == nil {
			*value = result
		}
		return err
	}
	if initial != "" {
		_ = set(initial) // A default is valid.
	}
	return flagValue{placeholder, initial, set}
}

// choiceFlag adds a flag that takes one of a few words. The first is its default.
func choiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, words ...string) {
	cmd.Flags().VarP(choice(value, words...), name, shorthand, usage+": "+strings.Join(words, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func choice(value *string, words ...string) flagValue {
	return parsed(value, "string", words[0], func(word string) (string, error) {
		if !slices.Contains(words, word) {
			return "", errors.New("must be one of " + strings.Join(words, ", "))
		}
		return word, nil
	})
}

// timeoutFlag is written like an Environment's timeout.
func timeoutFlag(cmd *cobra.Command, value *time.Duration, usage string) {
	cmd.Flags().Var(parsed(value, "duration", span(model.DefaultTimeout), model.ParseDuration), "timeout",
		usage+"; a bare number is minutes")
}

// tenantFlag refuses an empty name, so that an unset shell variable cannot stand for the default tenant.
func tenantFlag(cmd *cobra.Command, value *string) {
	usage := `the tenant (default "default")`
	if cmd.Flags().Lookup("file") != nil {
		usage = `the tenant of documents that name no metadata.namespace (default "default")`
	}
	check := func(name string) (string, error) { return name, model.CheckName(name) }
	cmd.Flags().VarP(parsed(value, "string", "", check), "tenant", "n", usage)
	_ = cmd.RegisterFlagCompletionFunc("tenant", cobra.NoFileCompletions)
}

// wordList takes words, with commas or spaces between.
func wordList(value *[]string, initial string) flagValue {
	return parsed(value, "words", initial, func(text string) ([]string, error) {
		words := strings.Fields(strings.ReplaceAll(text, ",", " "))
		if len(words) == 0 {
			return nil, errors.New("must not be empty")
		}
		return words, nil
	})
}

// revisionFlag's value is 0 unless it is given.
func revisionFlag(cmd *cobra.Command, usage string) *int {
	number := new(int)
	cmd.Flags().Var(parsed(number, "int", "", func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < 1 {
			return 0, errors.New("must be a number from 1")
		}
		return int(n), nil
	}), "revision", usage)
	return number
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
	exclusiveFlags(cmd, "wait", "dry-run")
}
