package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// These names are those of the pxf operator, so that its values files keep working.
const (
	minutesVariable   = "OPERATOR_ADAPTERS_K8S_FLUX_DEPLOYMENTTIMEOUTMINUTES"
	publicKeyVariable = "SPRING_SECURITY_OAUTH2_RESOURCESERVER_JWT_PUBLICKEYLOCATION"
	tenantsVariable   = "PLUGINS_MULTITENANCY_TENANTS"
)

// tenantVariable matches each way that Spring has of writing the list of tenants.
var tenantVariable = regexp.MustCompile(`^` + tenantsVariable + `(_\d+_?)?$`)

// aliases holds the variable that a flag is read from if its own is not set.
var aliases = map[string]string{
	"database-url":      "DB_URL",
	"database-name":     "DB_NAME",
	"database-user":     "DB_USERNAME",
	"database-password": "DB_PASSWORD",
	"database-schema":   "DB_SCHEMA_NAME",
	"jwt-public-key":    publicKeyVariable,
	"reload-wait":       reloadVariable,
	"timeout":           minutesVariable,
	"aws":               awsVariable,
	"aws-oidc-provider": awsOIDCVariable,
	"aws-stack-timeout": awsTimeoutVariable,
	"secrets-provider":  secretsProviderVariable,
	"secrets-store":     secretsStoreVariable,
}

// variableOf gives a flag's own variable.
func variableOf(flag string) string {
	return "STACKBRIDGE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// settingsOf lists a command's flags.
func settingsOf(cmd *cobra.Command) []string {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" {
			names = append(names, flag.Name)
		}
	})
	return names
}

// origins holds, for each flag that has been set, the flag or variable that the user wrote.
type origins map[string]string

// blame puts before err those of the flags that have been set, under the names that they were set by.
func (o origins) blame(err error, flags ...string) error {
	var names []string
	for _, flag := range flags {
		if name, ok := o[flag]; ok {
			names = append(names, name)
		}
	}
	if err == nil || len(names) == 0 {
		return err
	}
	return badInput("%s: %w", strings.Join(names, ", "), err)
}

// fromEnvironment fills the named flags that were not given.
func (c *console) fromEnvironment(flags *pflag.FlagSet, names ...string) error {
	_, err := c.readSettings(flags, names...)
	return err
}

// readSettings fills the named flags that were not given, and says where each value is from.
// It runs after parsing, so that no secret becomes a default that help would print.
func (c *console) readSettings(flags *pflag.FlagSet, names ...string) (origins, error) {
	from := origins{}
	var faults []error
	for _, name := range names {
		flag := flags.Lookup(name)
		if flag.Changed {
			from[name] = "--" + name
			continue
		}
		for _, variable := range c.variablesFor(name) {
			from[name] = variable
			value, err := valueOf(name, variable, c.getenv(variable))
			if err == nil {
				err = flag.Value.Set(value)
			}
			faults = append(faults, from.blame(err, name))
		}
	}
	return from, errors.Join(faults...)
}

// variablesFor lists the variables that give a flag its value. Only the tenants can have several.
func (c *console) variablesFor(flag string) []string {
	empty := func(variable string) bool { return trim(flag, c.getenv(variable)) == "" }
	// An empty prefix takes rights away, so it must not pass for the default.
	if own := variableOf(flag); !empty(own) || flag == "oidc-role-prefix" && slices.Contains(c.environ, own+"=") {
		return []string{own}
	}
	var others []string
	if alias, ok := aliases[flag]; ok {
		others = append(others, alias)
	}
	for _, entry := range slices.Sorted(slices.Values(c.environ)) {
		if name, _, _ := strings.Cut(entry, "="); flag == "tenants" && tenantVariable.MatchString(name) {
			others = append(others, name)
		}
	}
	return slices.DeleteFunc(others, empty)
}

// trim drops the line break that often ends a value from a file. A password may hold anything.
func trim(flag, text string) string {
	if flag == "database-password" {
		return text
	}
	return strings.TrimSpace(text)
}

// valueOf turns a variable's text into what its flag takes.
func valueOf(flag, variable, text string) (string, error) {
	if variable == publicKeyVariable {
		return pathOf(trim(flag, text))
	}
	return trim(flag, text), nil
}

// pathOf reads one of Spring's resource locations.
func pathOf(location string) (string, error) {
	switch scheme, path, _ := strings.Cut(location, ":"); scheme {
	case "file":
		return strings.TrimPrefix(strings.TrimPrefix(path, "//localhost"), "//"), nil
	case "classpath", "classpath*":
		return "", errors.New("stackbridge has no classpath and holds no key; mount the PEM file, and give its path")
	case "http", "https":
		return "", errors.New("a key is not fetched from a URL; mount the PEM file and give its path, or set STACKBRIDGE_OIDC_ISSUER")
	}
	return location, nil
}
