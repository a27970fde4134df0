package springconfig

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// objects gives what an application's file holds, which is never nothing.
func (c *client) objects(ctx context.Context, application string) (artifact.Set, error) {
	text, err := c.file(ctx, application, resolved)
	if err != nil {
		return nil, err
	}
	objects, unreadable := readObjects(text, c.query.Namespace)
	// A leftover comes first, for it may be what broke the YAML. One that is only in comments is harmless.
	kept := leftoversIn(objects)
	suspects := slices.DeleteFunc(leftover.FindAllStringIndex(text, -1), func(at []int) bool {
		return unreadable == nil && !kept[text[at[0]:at[1]]]
	})
	if len(suspects) > 0 {
		if err := c.checkLeftovers(ctx, application, text, suspects); err != nil {
			return nil, err
		}
	}
	switch {
	case unreadable != nil:
		return nil, reasonError{v1alpha1.ReasonTemplateError, fmt.Errorf("%s: %w", c.query.File, unreadable)}
	case len(objects) == 0:
		return nil, reasonError{v1alpha1.ReasonTemplateError, fault.New("%s holds no object", c.query.File).
			Fix("to remove the application, take it off the list")}
	}
	// A value that cannot be decrypted leaves no trace in the text where a lower source, or a default, stands in.
	p, err := c.properties(ctx, application)
	if err != nil {
		return nil, err
	}
	return objects, c.checkSecrets(ctx, application, objects, p)
}

// leftover matches the start of a placeholder, and the mark of a failed decryption.
var leftover = regexp.MustCompile(`\$\{[\w.\[\]-]*|` + undecrypted)

func leftoversIn(objects artifact.Set) map[string]bool {
	kept := map[string]bool{}
	for _, object := range objects {
		// That is how JSON spells the mark.
		for _, found := range leftover.FindAllString(strings.ReplaceAll(string(object), `\u003cn/a\u003e`, undecrypted), -1) {
			kept[found] = true
		}
	}
	return kept
}

// checkLeftovers allows only as many of each leftover as the template has on purpose, as in \${HOME}.
func (c *client) checkLeftovers(ctx context.Context, application, text string, suspects [][]int) error {
	template, err := c.file(ctx, application, asWritten)
	if err != nil {
		return err
	}
	// meant has a key for each one in the template.
	meant := map[string]int{}
	for _, at := range leftover.FindAllStringIndex(template, -1) {
		found, count := template[at[0]:at[1]], 0
		if found == undecrypted || strings.HasSuffix(template[:at[0]], `\`) {
			count = 1
		}
		meant[found] += count
	}
	for _, at := range suspects {
		found := text[at[0]:at[1]]
		count, written := meant[found]
		if count > 0 {
			meant[found]--
			continue
		}
		// A property that cannot be decrypted is missing too, and that is the better message.
		if _, err := c.properties(ctx, application); err != nil {
			return err
		}
		where := fmt.Sprintf("%s: line %d", c.query.File, 1+strings.Count(text[:at[0]], "\n"))
		switch {
		case found == undecrypted:
			return fault.New("%s: the server could not decrypt a value", where).Fix(encryptAgain)
		case written:
			return reasonError{v1alpha1.ReasonTemplateError, fault.New(`%s: the placeholder %.100s} is unresolved`, where, found).
				Fix(`set that property, or write \${ to keep the text`)}
		}
		// It is part of a value, so it is not quoted.
		return reasonError{v1alpha1.ReasonTemplateError, fault.New("%s: a property's value has an unresolved placeholder", where).
			Fix("set the property that it names")}
	}
	return nil
}
