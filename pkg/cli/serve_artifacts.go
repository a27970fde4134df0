package cli

import (
	"net"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func artifactFlag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "artifact-url", "", "the `URL` at which the Flux of the Cluster local reaches this server (default: that of --listen, if it names one address)")
}

func (o *serveOptions) checkArtifactURL() error {
	if o.ArtifactURL == "" {
		return nil
	}
	return o.from.blame(model.CheckArtifactURL(o.ArtifactURL), "artifact-url")
}

// urlOf is empty for a listener on all addresses, because nothing tells which of them Flux can reach.
func urlOf(listening net.Addr, secure bool) string {
	if address, ok := listening.(*net.TCPAddr); !ok || address.IP.IsUnspecified() {
		return ""
	}
	if secure {
		return "https://" + listening.String()
	}
	return "http://" + listening.String()
}
