package why

import "github.com/stackbridge/stackbridge/pkg/api/v1alpha1"

// chartErrors are those of source-controller as it builds a chart. They come first, because they can hold any error of a download.
var chartErrors = []rule{
	when(`failed to add local dependency '([^']+)'`, v1alpha1.ReasonInvalidChart,
		"the chart's local dependency $1 cannot be loaded", "correct its file:// repository and version in Chart.yaml, or add its folder"),
	when(`failed to add (?:remote )?dependency '([^']+)'`, v1alpha1.ReasonInvalidChart,
		"the chart's dependency $1 cannot be fetched",
		"correct its repository and version in Chart.yaml, or commit it to the chart's charts/ folder"),
	when(`aliased repository dependency is not supported`, v1alpha1.ReasonInvalidChart,
		"a dependency of the chart names its repository by an alias", "give the repository's URL in Chart.yaml"),
	when(`no values file found at path '/?([^']+)'|failed to locate values file: (\S+)`, v1alpha1.ReasonMissingSource,
		"the values file $1$2 does not exist", "correct valuesFiles; for a chart in Git, a path starts at the top of the repository"),
	when(`unmarshaling values from '([^']+)' failed|cannot load (values\.yaml)`, v1alpha1.ReasonInvalidChart,
		"the values file $1$2 is not valid YAML", "correct the values file; it is plain YAML, so {{ }} has no place in it"),
	when(`Chart\.yaml file is missing|Chart\.yaml: no such file`, v1alpha1.ReasonInvalidChart,
		"the chart's folder has no Chart.yaml", "set the component's chart to the folder that has that file"),
	when(`validation: ((?:chart|dependency|more than one)[^\n]*)|(cannot load Chart\.yaml)|(only the Chart API v2 is supported)`,
		v1alpha1.ReasonInvalidChart, "Chart.yaml is not valid: $1$2$3", "correct Chart.yaml; helm lint shows the same error"),
	when(`size of (?:chart )?'([^']+)' exceeds|cannot load file (\S+) as file size|file "([^"]+)" is larger than the maximum`,
		v1alpha1.ReasonTooLarge, "$1$2$3 is too large for Flux or Helm", "make the chart smaller, as by leaving files out with .helmignore"),
	when(`index exceeds the maximum|exceeds the maximum index file size`, v1alpha1.ReasonTooLarge,
		"the Helm repository's index is too large for Flux",
		"use the repository's oci:// address, or have an administrator raise source-controller's --helm-index-max-size"),
	when(`failed to find layer with media type|no layers found in artifact|failed to extract layer contents`, v1alpha1.ReasonInvalidSource,
		"the OCI artifact is not of the kind that the component needs",
		"push a chart with helm push and a folder with flux push artifact, or correct the URL, which may be an image's"),
	when(`failed to load (?:Helm repository from index YAML|index)|index\.yaml : 404`, v1alpha1.ReasonMissingSource,
		"the URL does not serve a Helm repository's index.yaml", "correct the URL to the one that helm repo add takes"),
	when(`chart '([^']+)' has no downloadable URLs|(?:failed to download chart|chart download of version).*404 Not Found`,
		v1alpha1.ReasonMissingSource, "the repository's index lists the chart, but its archive is not there",
		"publish the archive again, with an index that has its true URL, and run: $retry"),
}

var fetchErrors = []rule{
	when(`failed to verify the signature|no matching signatures|signature verification of \w+ '[^']*' failed|since it is not signed`,
		v1alpha1.ReasonUnverifiedSource, "the source has no signature that its verify settings accept",
		"sign it, or put the right public key into the Secret that verify names"),
	when(`knownhosts: key (?:is unknown|mismatch)|'known_hosts' is required`, v1alpha1.ReasonBadCredentials,
		"the Git server's host key is not in the source's known_hosts", "put what ssh-keyscan prints for it under known_hosts in the Secret"),
	when(`'identity' is required|ssh: no key found|SSH identity key is encrypted`, v1alpha1.ReasonBadCredentials,
		"the source's Secret has no private key that Flux can use", "put the key under identity, and its passphrase under password"),
	when(`(?i)authentication required|authorization failed|unable to authenticate|\bunauthorized\b|403 Forbidden|\bDENIED: |`+
		`status code 40[13]\b|basic credential not found`, v1alpha1.ReasonBadCredentials, "the source's server refuses access",
		"check the Secret in the source's secretRef, and the URL: some servers answer so for what does not exist"),
	when(`secret '([^']+)': (?:key '[^']+' not found|malformed)|'[^']+' not found in secret '([^']+)'|invalid '([^']+)' secret data`,
		v1alpha1.ReasonBadCredentials, "Secret $1$2$3 lacks a key that the source needs", "add the key that the message names"),
	when(`server gave HTTP response to HTTPS client`, v1alpha1.ReasonUnreachableSource,
		"the source's server speaks plain HTTP, and Flux asks for HTTPS", "set insecure: true on an OCI source, or correct the URL's scheme"),
	when(`x509: ([^\n;]+)`, v1alpha1.ReasonUnreachableSource, "Flux does not trust the certificate of the source's server: $1",
		"give the source its authority as ca.crt, in the Secret of certSecretRef or for Git of secretRef, or correct the URL's host"),
	when(`(?i)\bTOOMANYREQUESTS\b|429 Too Many Requests`, v1alpha1.ReasonUnreachableSource,
		"the source's server limits Flux's rate of requests", "give the source a login or use a mirror, and run: $retry"),
	when(`lookup (\S+?)(?: on \S+)?: (?:no such host|server misbehaving|.*(?:i/o timeout|connection refused))`, v1alpha1.ReasonUnreachableSource,
		"the source's host $1 cannot be resolved", "correct the URL, or have an administrator check the cluster's DNS"),
	when(`(connection refused|i/o timeout|no route to host|network is unreachable|connection reset by peer|TLS handshake timeout)`,
		v1alpha1.ReasonUnreachableSource, "Flux cannot connect to the source's server: $1",
		"correct the URL's host and port, or start the server or let Flux reach it, and run: $retry"),
	when(`(?:status code:? |: )(50[0234])\b`, v1alpha1.ReasonUnreachableSource,
		"the source's server fails with status $1", "once it works again, run: $retry"),
	when(`MANIFEST_UNKNOWN|NAME_UNKNOWN|no chart (?:name|version) found|no '[^']+' chart with version|no match found for semver|`+
		`could not locate a version|unable to locate any tags|no chart found at path|404 Not Found|: not found\b`,
		v1alpha1.ReasonMissingSource, "the source has no such chart or version", "correct the URL, chart or version, or publish it and run: $retry"),
	when(`couldn't find remote ref|(?:reference|repository|object|tag) not found|(?:remote|git) repository is empty`,
		v1alpha1.ReasonMissingSource, "the source has no such repository or ref", "correct the URL or ref, or push it and run: $retry"),
	when(`semver '([^']+)' parse error|improper constraint: (\S+)`, v1alpha1.ReasonInvalidSource,
		"$1$2 is no version or range of versions", "correct the version"),
	when(`pkt-line|invalid pkt-len|unexpected client error`, v1alpha1.ReasonInvalidSource,
		"the URL does not answer as a Git repository does", "correct the URL to the one that git clone takes"),
}

// artifactErrors are those of a source that pulls from stackbridge itself.
var artifactErrors = []rule{
	when(`x509: `, v1alpha1.ReasonUnreachableServer, "Flux does not trust stackbridge's certificate",
		"give the Cluster the authority as artifactCA, and an artifactURL that the certificate names"),
	when(`failed to (?:determine|pull|extract|parse)\b`, v1alpha1.ReasonUnreachableServer, "Flux cannot pull from stackbridge",
		"set the Cluster's artifactURL, or the server's --artifact-url, to an address at which source-controller reaches this server"),
}
