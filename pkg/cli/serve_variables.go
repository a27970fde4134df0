package cli

import (
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

var (
	// othersVariables are meant for others: for the command line, and for operators that OLM runs.
	othersVariables = []string{
		"STACKBRIDGE_SERVER", "STACKBRIDGE_CA_FILE", configDirVariable, clientSecretVariable, "OPERATOR_CONDITION_NAME",
	}
	// serviceLink matches the variables that Kubernetes gives a Pod for each Service in its namespace.
	serviceLink = regexp.MustCompile(`^\w+_(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT=(tcp|udp|sctp)://|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?=)`)
)

// warnOfUnknownVariables logs the names of the variables that look like settings, and are none.
func warnOfUnknownVariables(log *slog.Logger, environ, flags []string) {
	var own []string
	read := slices.Clone(othersVariables)
	for _, flag := range flags {
		own = append(own, variableOf(flag))
		read = append(read, variableOf(flag), aliases[flag])
	}

	var foreign []string
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || slices.Contains(read, name) || tenantVariable.MatchString(name) || serviceLink.MatchString(entry) {
			continue
		}
		switch prefix, _, _ := strings.Cut(name, "_"); prefix {
		case "SPRING", "PLUGINS", "OPERATOR":
			foreign = append(foreign, name)
		case "STACKBRIDGE":
			log.Warn("this variable is no setting, and is ignored"+suggestVariable(name, own), "variable", name)
		}
	}
	if len(foreign) > 0 {
		log.Warn("these variables are ignored; docs/configuration.md says what replaces them", "variables", strings.Join(foreign, ", "))
	}
}

// suggestVariable finds a typo, or a mix of two names such as STACKBRIDGE_DB_URL.
func suggestVariable(name string, known []string) string {
	if nearest := model.Nearest(name, known); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	for flag, alias := range aliases {
		if name == "STACKBRIDGE_"+alias {
			return "; did you mean " + variableOf(flag) + "?"
		}
	}
	return "; stackbridge serve --help lists the settings"
}
