package preview

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// UnborrowedUses says which of the clone's own components name something of the original's, and so use it without borrowing it.
func (o Original) UnborrowedUses(clone *model.Resolved) (ties []string) {
	ownedTexts, services := o.ownedTexts(), o.services()
	for _, c := range deployed(clone) {
		s := settingsOf(clone, c.Name)
		tie := func(what string) { ties = append(ties, fmt.Sprintf("component %s names %s", c.Name, what)) }
		if c.Secret != nil && c.Secret.CopyFrom != nil && c.Secret.CopyFrom.Namespace == o.Namespace.Name {
			tie("the Secret " + o.Namespace.Name + "/" + c.Secret.CopyFrom.Name)
		}
		for _, text := range slices.Sorted(maps.Keys(ownedTexts)) {
			if s.some(func(_, value string) bool { return strings.Contains(value, text) }) {
				tie(ownedTexts[text])
			}
		}
		for _, service := range services {
			if s.some(func(_, value string) bool { return namesService(value, service) }) {
				tie("the Service " + service)
			}
		}
	}
	return ties
}

// ownedTexts describes what is the original's, by the text that a setting would name it with.
func (o Original) ownedTexts() map[string]string {
	all := map[string]string{"." + o.Namespace.Name + ".svc": "a Service in the namespace " + o.Namespace.Name}
	if o.SecretFolder != "" {
		all[o.SecretFolder+"/"] = "a stored secret below " + o.SecretFolder
	}
	for _, c := range deployed(o.Resolved) {
		if c.AWS == nil {
			continue
		}
		outputs := settings{}
		outputs.add("", plain.Decode(o.Lendable.Components[c.Name].Outputs))
		for path, name := range outputs {
			if strings.HasSuffix(path, ".name") && strings.Contains(name, c.AWS.TenantPrefix()) {
				all[name] = "the AWS resource " + name
			}
		}
	}
	return all
}

// services lists the original's known Services as NAME.NAMESPACE. Without .svc, only these can be told from other text.
func (o Original) services() (all []string) {
	for _, object := range o.Contents.Objects() {
		if object.Kind == "Service" {
			all = append(all, object.Name+"."+cmp.Or(object.Namespace, o.Namespace.Name))
		}
	}
	for _, c := range o.Components {
		for _, name := range o.Lendable.Components[c.Name].Services {
			all = append(all, name+"."+cmp.Or(c.TargetNamespace, o.Namespace.Name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

var hostWord = regexp.MustCompile(`\w([\w.-]*\w)?`)

// namesService reports whether a word of text is the service, or the name of one of its Pods.
func namesService(text, service string) bool {
	return slices.ContainsFunc(hostWord.FindAllString(strings.ToLower(text), -1), func(word string) bool {
		_, afterPod, _ := strings.Cut(word, ".")
		return word == service || afterPod == service
	})
}
