package why

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// artifactErrors are those of a source that pulls from stackbridge itself.
var artifactErrors = []pattern{
	{
		v1alpha1.ReasonUnreachableServer, regexp.MustCompile(`x509: `),
		"Flux does not trust stackbridge's certificate",
		"give the Cluster the authority as artifactCA, and an artifactURL that the certificate names",
	},
	{
		v1alpha1.ReasonUnreachableServer, regexp.MustCompile(`failed to (determine|pull|extract|parse)\b`),
		"Flux cannot pull from stackbridge",
		"set the Cluster's artifactURL, or the server's --artifact-url, to an address at which source-controller reaches this server",
	},
}

// pull has no reason unless the suspect pulls from stackbridge, and fails to.
func (t tracer) pull() finding {
	if !slices.ContainsFunc(t.After, func(id engine.ID) bool { return strings.HasPrefix(string(id), render.ArtifactKind+"/") }) {
		return finding{}
	}
	f := recognize(t.Message, artifactErrors)
	if f.reason != "" {
		f.summary += " at " + render.ArtifactHost(t.Node)
	}
	return f
}
