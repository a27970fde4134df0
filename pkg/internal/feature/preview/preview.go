// Package preview finds the ways in which a clone could hurt its original. It is pure, and renders no chart.
package preview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// Original is the environment that is cloned.
type Original struct {
	*model.Resolved
	Contents contents.Contents
	// Addresses are those that it was seen to have. They may lack some until it is Ready.
	Addresses hosts.Addresses
	Ready     bool
	// SecretFolder holds its stored secrets in Parameter Store, if they are there.
	SecretFolder string
}

// deployed lists the components that an environment does not borrow.
func deployed(env *model.Resolved) []model.Component {
	return slices.DeleteFunc(slices.Clone(env.Components), func(c model.Component) bool { return c.Borrowed != nil })
}

// settings are the values that a component is given, by their paths, as in Helm.Release.values.hosts.0.
type settings map[string]string

func settingsOf(env *model.Resolved, component string) settings {
	s := settings{}
	for _, c := range deployed(env) {
		if c.Name == component {
			s.read(c)
		}
	}
	return s
}

func (s settings) read(value any) {
	data, _ := json.Marshal(value) // It came from JSON.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree)
	s.add("", tree)
}

func (s settings) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range value {
			s.add(path+"."+key, field)
		}
	case []any:
		for i, item := range value {
			s.add(path+"."+strconv.Itoa(i), item)
		}
	default:
		s[strings.TrimPrefix(path, ".")] = fmt.Sprint(value)
	}
}

func (s settings) some(test func(path, value string) bool) bool {
	for path, value := range s {
		if test(path, value) {
			return true
		}
	}
	return false
}
