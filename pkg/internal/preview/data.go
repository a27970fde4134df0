package preview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/model"
)

// Ties says which of the clone's own components name something of the original's, and so use it without borrowing it.
func (o Original) Ties(clone *model.Resolved) (ties []string) {
	belongings := o.belongings()
	for _, c := range deployed(clone) {
		s := settingsOf(clone, c.Name)
		tie := func(what string) { ties = append(ties, fmt.Sprintf("component %s names %s", c.Name, what)) }
		if c.Secret != nil && c.Secret.CopyFrom != nil && c.Secret.CopyFrom.Namespace == o.Namespace.Name {
			tie("the Secret " + o.Namespace.Name + "/" + c.Secret.CopyFrom.Name)
		}
		for _, text := range slices.Sorted(maps.Keys(belongings)) {
			if s.some(func(_, value string) bool { return strings.Contains(value, text) }) {
				tie(belongings[text])
			}
		}
	}
	return ties
}

// belongings describes what is the original's, by the text that a setting would name it with.
func (o Original) belongings() map[string]string {
	all := map[string]string{"." + o.Namespace.Name + ".svc": "a Service in the namespace " + o.Namespace.Name}
	if o.SecretFolder != "" {
		all[o.SecretFolder+"/"] = "a stored secret below " + o.SecretFolder
	}
	for _, c := range deployed(o.Resolved) {
		if c.AWS == nil {
			continue
		}
		outputs := settings{}
		outputs.read(o.Offer.Components[c.Name].Outputs)
		for path, name := range outputs {
			if strings.HasSuffix(path, ".name") && strings.Contains(name, c.AWS.TenantPrefix()) {
				all[name] = "the AWS resource " + name
			}
		}
	}
	return all
}
