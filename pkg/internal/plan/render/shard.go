package render

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// LabelShard picks the controllers that serve a Flux object.
const LabelShard = "sharding.fluxcd.io/key"

// annotationShard records an environment's shard on its Namespace. Only that
// speaks for all of it: during a move, its Flux objects are on two shards.
const annotationShard = "stackbridge.dev/shard"

// Shard gives that of the environment whose inventory has the given entries.
func Shard(entries []engine.Entry) string {
	var namespace metav1.PartialObjectMetadata
	for _, e := range entries {
		if strings.HasPrefix(string(e.ID), "Namespace/") {
			_ = json.Unmarshal(e.Spec, &namespace) // What cannot be read names no shard.
		}
	}
	return namespace.Annotations[annotationShard]
}

func isFlux(apiVersion string) bool { return strings.Contains(apiVersion, ".toolkit.fluxcd.io/") }
