package leftover

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
)

// Estate is all that an environment may leave.
type Estate struct {
	Ledger
	Addresses hosts.Addresses
	// Retained names the components that were removed, and left in place.
	Retained []string
	// Folder is where in Parameter Store secrets were stored, if any were.
	Folder string
}

// List says what stays if the environment is deleted, each thing once.
func (e Estate) List() (list []v1alpha1.Leftover) {
	add := func(kind v1alpha1.LeftoverKind, name, component string, dropped bool) {
		if !slices.ContainsFunc(list, func(l v1alpha1.Leftover) bool { return l.Kind == kind && l.Name == name }) {
			list = append(list, v1alpha1.Leftover{Kind: kind, Name: name, Component: component, Dropped: dropped})
		}
	}
	for _, a := range e.Addresses {
		add(v1alpha1.LeftoverHost, a.Host, a.Component, false)
	}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(e.Retained, e.Retaining))) {
		add(v1alpha1.LeftoverComponent, name, name, !slices.Contains(e.Retaining, name))
	}
	for _, d := range e.Data {
		if d.Stays || d.Retain {
			add(v1alpha1.LeftoverData, d.Name, d.Component, d.Node == "")
		}
	}
	if e.Folder != "" {
		add(v1alpha1.LeftoverParameters, e.Folder, "", false)
	}
	return list
}

// Summary words a list for the event log. It is empty if nothing stays.
func Summary(list []v1alpha1.Leftover) string {
	if len(list) == 0 {
		return ""
	}
	items := make([]string, len(list))
	for i, l := range list {
		items[i] = strings.ToLower(string(l.Kind)) + " " + l.Name
		if l.Component != "" && l.Kind != v1alpha1.LeftoverComponent {
			items[i] += " of " + l.Component
		}
	}
	return "left behind: " + strings.Join(items, "; ")
}
