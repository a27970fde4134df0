package why

import (
	"regexp"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// pattern is a cause that shows only in the text of Flux or Kubernetes. Our own faults come as an [engine.Problem].
// Summary and next can use the regexp's groups.
type pattern struct {
	reason        v1alpha1.Reason
	regexp        *regexp.Regexp
	summary, next string
}

// recognize returns the first pattern that matches message.
func recognize(message string, tables ...[]pattern) finding {
	for _, s := range slices.Concat(tables...) {
		if at := s.regexp.FindStringSubmatchIndex(message); at != nil {
			fill := func(text string) string { return string(s.regexp.ExpandString(nil, text, message, at)) }
			return finding{reason: s.reason, summary: fill(s.summary), next: fill(s.next)}
		}
	}
	return finding{}
}

var (
	// waited matches what Flux says of a release that was applied, and then failed over what it runs.
	waited = regexp.MustCompile(`(?i)health check|failed early|timeout waiting|timed out waiting|deadline exceeded|not ready|` +
		hookFailed.String())

	// unapplied matches an error that can read alike, although the present spec never arrived.
	unapplied = regexp.MustCompile(`dry-run failed|failed calling webhook`)

	hookFailed = regexp.MustCompile(`failed (pre|post)-install|(pre|post)-upgrade hooks failed`)
)

// absences are worded alike by the kubelet, the API server and Flux.
var absences = []pattern{
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`(?i)\bsecrets? "([^"]+)" not found`),
		"Secret $1 does not exist", "create Secret $1, or correct the name",
	},
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`couldn't find key (\S+) in Secret (?:\S+/)?(\S+)`),
		"Secret $2 has no key $1", "add the key to Secret $2, or correct its name",
	},
	{
		v1alpha1.ReasonMissingSecret, regexp.MustCompile(`references non-existent secret key: (\S+)`),
		"a mounted Secret has no key $1", "add the key to the Secret, or correct the volume's items",
	},
	{
		v1alpha1.ReasonMissingConfigMap, regexp.MustCompile(`(?i)\bconfigmaps? "([^"]+)" not found`),
		"ConfigMap $1 does not exist", "create ConfigMap $1, or correct the name",
	},
	{
		v1alpha1.ReasonMissingConfigMap, regexp.MustCompile(`couldn't find key (\S+) in ConfigMap (?:\S+/)?(\S+)`),
		"ConfigMap $2 has no key $1", "add the key to ConfigMap $2, or correct its name",
	},
	{
		v1alpha1.ReasonMissingConfigMap, regexp.MustCompile(`references non-existent config key: (\S+)`),
		"a mounted ConfigMap has no key $1", "add the key to the ConfigMap, or correct the volume's items",
	},
}

// serverRefusals are the API server's, to stackbridge itself.
var serverRefusals = []pattern{{
	v1alpha1.ReasonForbidden, regexp.MustCompile(`forbidden: User "[^"]+" cannot |attempting to grant RBAC permissions`),
	"RBAC does not let this object be written", "ask an administrator to run: stackbridge check",
}}

const widenAccess = "leave that object out, or have an administrator extend the namespace's role; cluster-wide objects need access: cluster"

// refusals are the API server's, to Flux or to a workload's controller.
var refusals = []pattern{
	{
		v1alpha1.ReasonMissingServiceAccount, regexp.MustCompile(`serviceaccount "([^"]+)" not found`),
		"ServiceAccount $1 does not exist", "create ServiceAccount $1, or correct serviceAccountName",
	},
	{
		v1alpha1.ReasonQuota, regexp.MustCompile(`exceeded quota: ([^,\s]+)`),
		"ResourceQuota $1 is used up", "ask for less, or raise the quota",
	},
	{
		v1alpha1.ReasonQuota, regexp.MustCompile(`failed quota: ([^:\s]+): must specify`),
		"ResourceQuota $1 needs requests or limits that a container lacks", "set them, or give the namespace defaults in namespace.limits",
	},
	{
		v1alpha1.ReasonForbidden, regexp.MustCompile(`forbidden: User "[^"]+" cannot (\w+) resource "([^"]+)"`),
		"RBAC does not let Flux $1 $2", widenAccess,
	},
	{
		v1alpha1.ReasonForbidden, regexp.MustCompile(`attempting to grant RBAC permissions not currently held`),
		"RBAC does not let Flux grant permissions that it lacks itself", widenAccess,
	},
	{
		v1alpha1.ReasonRejected, regexp.MustCompile(`violates PodSecurity|denied (the )?request`),
		"a policy of the cluster rejects an object", "change the object as the message asks",
	},
	{
		v1alpha1.ReasonRejected, regexp.MustCompile(`([\w.]+) "([^"]+)" is invalid`),
		"the API server rejects $1 $2 as invalid", "correct the field that the message names",
	},
}

// templateErrors come before all others of a release, because a chart's own error can say anything.
var templateErrors = []pattern{{
	v1alpha1.ReasonTemplateError,
	regexp.MustCompile(`(parse|execution) error (at|in) \(|YAML parse error|` +
		`template: \S+:\d+|\S+:\d+:\d+\s+executing "|values don't meet the specifications`),
	"the chart cannot be rendered with these values", "correct the values or the chart; helm template shows the same error",
}}

var buildErrors = []pattern{
	{
		v1alpha1.ReasonMissingSource, regexp.MustCompile(`kustomization path not found`),
		"the source has no such folder", "correct the component's path, or the source's ref",
	},
	{
		v1alpha1.ReasonTemplateError, regexp.MustCompile(`kustomize build failed|post build failed|failed to decode Kubernetes YAML`),
		"the folder cannot be built", "correct the folder, or the component's patches and substitute",
	},
}

var fetchErrors = []pattern{
	{
		v1alpha1.ReasonBadCredentials,
		regexp.MustCompile(`(?i)authentication required|authorization failed|unable to authenticate|\bunauthorized\b|` +
			`403 Forbidden|\bDENIED: |status code 40[13]\b`),
		"the source's server refuses access",
		"check the Secret in the source's secretRef, and the URL: some servers answer so for what does not exist",
	},
	{
		v1alpha1.ReasonMissingSource,
		regexp.MustCompile(`MANIFEST_UNKNOWN|NAME_UNKNOWN|no chart (name|version) found|no '[^']+' chart with version|` +
			`no match found for semver|could not locate a version|unable to locate any tags|` +
			`no chart found at path|404 Not Found|: not found\b`),
		"the source has no such chart or version", "correct the URL, chart or version, or publish it and retry",
	},
	{
		v1alpha1.ReasonMissingSource,
		regexp.MustCompile(`couldn't find remote ref|(reference|repository|object|tag) not found|remote repository is empty`),
		"the source has no such repository or ref", "correct the URL or ref, or push it and retry",
	},
}
