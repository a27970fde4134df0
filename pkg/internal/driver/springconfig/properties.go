package springconfig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// undecrypted is what a server puts under invalid.KEY, in place of a value that it cannot decrypt.
const undecrypted = "<n/a>"

// properties is an application's environment. The first source wins.
type properties struct {
	Version string `json:"version"`
	Sources []struct {
		Values map[string]any `json:"source"`
	} `json:"propertySources"`
}

func (c *client) properties(ctx context.Context, application string) (p properties, err error) {
	body, err := c.get(ctx, c.path(application), "application/json", "its properties")
	if err != nil {
		return p, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&p) != nil || p.Sources == nil {
		return p, fault.New("the answer is empty, cut short or not a config server's").
			Fix("check the path in server, and any proxy before it")
	}
	for _, source := range p.Sources {
		for _, key := range slices.Sorted(maps.Keys(source.Values)) {
			if name, ok := strings.CutPrefix(key, "invalid."); ok && source.Values[key] == undecrypted {
				return p, fault.New("the server could not decrypt the property %.100q", name).Fix(encryptAgain)
			}
		}
	}
	return p, nil
}

const encryptAgain = "encrypt it with the server's present key"

var commit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// list gives the applications, sorted. It pins the client to the commit that they were read from.
func (c *client) list(ctx context.Context) ([]string, error) {
	p, err := c.properties(ctx, c.query.Application)
	if err != nil {
		return nil, err
	}
	if commit.MatchString(p.Version) {
		c.label = p.Version
	}
	key := c.query.AppList
	if key == "" {
		return []string{c.query.Application}, nil
	}
	items, err := p.items(key)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(items))
	for i, item := range items {
		name, ok := p.resolve(item)
		switch {
		case !ok:
			return nil, fault.New("%s[%d] has an unresolved placeholder", key, i).Fix("set its property, or write the name itself")
		case model.CheckApplication(name) != nil:
			return nil, fault.New("%s[%d] is no application's name", key, i).
				Fix("give a list with one name in each item, of letters, digits and _.+-/")
		}
		names[i] = name
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// items reads a list from the first source that has it. Lists are never merged.
func (p properties) items(key string) ([]string, error) {
	for _, source := range p.Sources {
		count := 0
		for name := range source.Values {
			if strings.HasPrefix(name, key+"[") {
				count++
			}
		}
		single, isSingle := source.Values[key]
		switch {
		case count > maxApplications:
			return nil, fault.New("%s lists more than %d applications", key, maxApplications).Fix("split it between components")
		case count > 0:
			items := make([]string, count)
			for i := range items {
				items[i] = scalar(source.Values[fmt.Sprintf("%s[%d]", key, i)])
			}
			return items, nil
		case scalar(single) != "":
			return []string{scalar(single)}, nil
		case isSingle:
			return nil, fault.New("the list %s is empty", key).Fix("to remove all applications, remove the component")
		}
	}
	return nil, reasonError{v1alpha1.ReasonMissingSource, fault.New("the server has no list %s", key).
		Fix("check appList, application and profiles")}
}

// scalar is empty for all else.
func scalar(value any) string {
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value)
	}
	return ""
}

var innermost = regexp.MustCompile(`\$\{([^{}:]*)(:[^{}]*)?\}`)

// resolve fills in a name's placeholders, which the server leaves as they are. The bounds end a cycle.
func (p properties) resolve(name string) (string, bool) {
	for range 32 {
		match := innermost.FindStringSubmatch(name)
		if match == nil || len(name) > 1024 {
			break
		}
		value, found := strings.CutPrefix(match[2], ":")
		for _, source := range slices.Backward(p.Sources) {
			if set, ok := source.Values[match[1]]; ok {
				value = scalar(set)
				found = true
			}
		}
		if !found {
			break
		}
		name = strings.Replace(name, match[0], value, 1)
	}
	return name, !strings.Contains(name, "${")
}
