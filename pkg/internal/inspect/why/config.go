package why

import (
	"regexp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// configFault matches what package springconfig says of an application: the fault, and then the way out.
func configFault(reason v1alpha1.Reason, start string) sign {
	return sign{reason, regexp.MustCompile(`^(application \S+: (?:` + start + `)[^;]*); (.+)$`), "$1", "$2"}
}

var configFaults = []sign{
	configFault(v1alpha1.ReasonMissingSecret, `secrets? "[^"]+" not found`),
	configFault(v1alpha1.ReasonForbidden, `secrets? "[^"]+" is forbidden`),
	configFault(v1alpha1.ReasonBadCredentials, `the server refused access|the Secret `),
	configFault(v1alpha1.ReasonMissingSource, `the server did not find|the server has no list`),
	configFault(v1alpha1.ReasonConfigServer, `[^;]*the server could not decrypt`),
	configFault(v1alpha1.ReasonTemplateError, `\S+: (?:line \d+|not valid YAML)|\S+ holds no object|[^;]* differs from that of`),
	configFault(v1alpha1.ReasonConfigServer, ``),
	{v1alpha1.ReasonConfigServer, regexp.MustCompile(`^(no application would be left); (.+)$`), "$1", "$2"},
}
