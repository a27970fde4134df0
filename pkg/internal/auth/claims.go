package auth

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
)

const (
	// userPrefix keeps whoever chooses their own name from posing as the controller, the admin or a token.
	userPrefix = "user:"
	// maxNameBytes is OpenID Connect's limit on a subject.
	maxNameBytes = 255
)

// Mapping says what claims mean. Each claim is given by its name, or by a path with dots.
type Mapping struct {
	// NameClaim names the caller. In a token that lacks it, sub does.
	NameClaim string
	// RolesClaims hold the values that RolePrefix and Groups turn into grants.
	RolesClaims []string
	// RolePrefix starts a value that spells out a grant. If it is empty, only Groups count.
	RolePrefix string
	Groups     Groups
}

// Groups holds the grants that a value of a roles claim stands for.
type Groups map[string][]v1alpha1.Grant

// A group from a directory has equals signs and commas of its own, and so has a selector in brackets.
var (
	groupEntry  = regexp.MustCompile(`^(.+)=((?:[^=\[\]]|\[[^\[\]]*\])*)$`)
	listedGrant = regexp.MustCompile(`((?:[^,\[]|\[[^\]]*\])*),`)
)

// Add reads entries of the form GROUP=TENANT:ROLE,TENANT:ROLE, separated by semicolons or line breaks.
func (g Groups) Add(text string) error {
	for entry := range strings.SplitSeq(strings.ReplaceAll(text, "\n", ";"), ";") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		parts := groupEntry.FindStringSubmatch(entry)
		if parts == nil {
			return fmt.Errorf("%q is not GROUP=TENANT:ROLE or GROUP=TENANT:ROLE[SELECTOR]", entry)
		}
		group := strings.TrimSpace(parts[1])
		if holdsEntry(group) {
			return fmt.Errorf("%q holds several groups; separate them with semicolons, and close each [", entry)
		}
		for _, written := range listedGrant.FindAllStringSubmatch(parts[2]+",", -1) {
			grant, err := access.ParseGrant(strings.TrimSpace(written[1]))
			if err != nil {
				return fmt.Errorf("group %q: %w", group, err)
			}
			g[group] = append(g[group], grant)
		}
	}
	return nil
}

// holdsEntry reports whether what was taken for a group holds a whole entry.
func holdsEntry(group string) bool {
	_, rest, _ := strings.Cut(group, "=")
	for word := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '=' || r == ',' || r == ' ' || r == '[' }) {
		if _, err := access.ParseGrant(word); err == nil {
			return true
		}
	}
	return false
}

func (m Mapping) name(c claims) (string, error) {
	name, _ := c.find(m.NameClaim).(string)
	if name == "" || m.NameClaim == "email" && fmt.Sprint(c["email_verified"]) == "false" {
		name, _ = c["sub"].(string)
	}
	switch {
	case name == "":
		return "", invalid("it has no claim sub, and so names nobody")
	case len(name) > maxNameBytes || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return "", invalid("its holder's name must be printable, and at most %d bytes long", maxNameBytes)
	}
	return userPrefix + name, nil
}

// grants ignores the values that mean nothing here: they are other applications'.
func (m Mapping) grants(c claims) []v1alpha1.Grant {
	var grants []v1alpha1.Grant
	for _, claim := range m.RolesClaims {
		for _, value := range c.values(claim) {
			grants = append(grants, m.Groups[value]...)
			if written, ok := strings.CutPrefix(value, m.RolePrefix); ok && m.RolePrefix != "" {
				if grant, err := access.ParseGrant(written); err == nil {
					grants = append(grants, grant)
				}
			}
		}
	}
	return access.Highest(grants)
}

type claims map[string]any

// find follows a path. Any dot may be part of a name, as in https://example.com/roles.
func (c claims) find(path string) any {
	if value, ok := c[path]; ok {
		return value
	}
	for i := range len(path) {
		if inner, ok := c[path[:i]].(map[string]any); ok && path[i] == '.' {
			if value := claims(inner).find(path[i+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}

// values reads a list of strings, or one. Only scopes are split: a group's name may have spaces.
func (c claims) values(path string) []string {
	claim := c.find(path)
	if text, ok := claim.(string); ok {
		if path == "scope" || path == "scp" {
			return strings.Fields(text)
		}
		return []string{text}
	}
	list, _ := claim.([]any)
	var values []string
	for _, item := range list {
		if text, ok := item.(string); ok {
			values = append(values, text)
		}
	}
	return values
}
