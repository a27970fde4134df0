// Package phrase has the turns of speech that messages share. It is pure.
package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Clause joins the parts that are not empty with colons.
func Clause(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ": ")
}

// Sentences joins the parts that are not empty with semicolons.
func Sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "; ")
}

// Count gives a number with its noun, whose plural must end in a plain s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List joins names, of which a long run is cut short.
func List(names []string) string { return ListOf(names, 5) }

// ListOf is List with room for the given number of names.
func ListOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Command spells out a command as advice. Without its tenant, it could reach a namesake in the default one.
func Command(tenant string, words ...any) string {
	return strings.TrimSpace(fmt.Sprintln(append([]any{"stackbridge"}, words...)...)) + TenantFlag(tenant)
}

// TenantFlag is what a command needs, after its arguments, to reach a tenant.
func TenantFlag(tenant string) string {
	if tenant == "" || tenant == v1alpha1.DefaultTenant {
		return ""
	}
	return " -n " + tenant
}
