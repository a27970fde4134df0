package why

import (
	"regexp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// secretFaults match what package secrets says of a secret component. No Secret is read here.
var secretFaults = []sign{
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`^the secret (\S+) is not set; run: (stackbridge secret set [\w ./-]+)$`),
		"the stored secret $1 is not set", "run: $2",
	},
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`^secret "([^"]+)" not found in namespace (\S+)$`),
		"Secret $1, the original, does not exist in namespace $2", "create it, or correct copyFrom",
	},
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`^Secret (\S+) has lost the generated ([^;]+);`),
		"Secret $1 has lost $2", "restore the Secret from a backup, or raise the key's version to make a new value",
	},
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`; it needs the stored secrets ([^;]+); see: (stackbridge secret list [\w ./-]+)$`),
		"External Secrets Operator cannot read $1", "see which are not set, with: $2",
	},
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`; it needs ([^;]+) of the store (\S+)$`),
		"External Secrets Operator cannot read $1", "see that the store $2 is ready, and has these keys",
	},
	{
		v1alpha1.ReasonControllerDown, regexp.MustCompile(`^the cluster does not serve ExternalSecrets`),
		"External Secrets Operator is not installed", "install it, or use copyFrom or generate",
	},
	{
		v1alpha1.ReasonRejected, regexp.MustCompile(`^(\S+) exists and is not stackbridge's; delete it, or run: (stackbridge adopt [\w ./-]+)$`),
		"$1 is somebody else's", "delete it, or run: $2",
	},
}
