package sources

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/zeebo/blake3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// The most bytes of one artifact, and of all in one diff.
const maxArtifact, maxHeld = 64 << 20, 128 << 20

var (
	// errLost is what follows a restart of source-controller, until it has fetched everything again.
	errLost     = fault.New("source-controller no longer has the artifact").Fix("diff again")
	errTooLarge = fault.New("its artifact is larger than %d MiB", maxArtifact>>20).Fix("leave files out with the source's spec.ignore")
	errTooMany  = fault.New("this diff's artifacts exceed %d MiB together", maxHeld>>20).Fix("diff fewer environments at once")
)

// hashes has each value of source-controller's --artifact-digest-algo.
var hashes = map[string]func() hash.Hash{
	"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New, "blake3": func() hash.Hash { return blake3.New() },
}

// download gives the artifact that a Ready source shows.
func (f *Fetcher) download(ctx context.Context, source client.Object) (renderer.Artifact, error) {
	var shown *meta.Artifact
	if s, ok := source.(sourcev1.Source); ok {
		shown = s.GetArtifact()
	}
	if shown == nil {
		return renderer.Artifact{}, errors.New("its source has no artifact")
	}
	address, err := url.Parse(shown.URL)
	// Flux keeps each source's artifacts in a folder of its own.
	if err != nil || !strings.HasSuffix(path.Dir(address.Path), "/"+source.GetNamespace()+"/"+source.GetName()) {
		return renderer.Artifact{}, errors.New("the status of its source shows an artifact that is not that source's")
	}
	artifact, err := f.downloads.do(ctx, address.Host+" "+shown.Digest, func() outcome {
		data, err := f.load(ctx, address, shown)
		return outcome{artifact: renderer.Artifact{Digest: shown.Digest, Data: data}, err: err, own: errors.Is(err, errLost)}
	})
	artifact.Revision = shown.Revision
	return artifact, err
}

func (f *Fetcher) load(ctx context.Context, address *url.URL, shown *meta.Artifact) (data []byte, err error) {
	if f.held.Load() > maxHeld {
		return nil, errTooMany
	}
	if shown.Size != nil && *shown.Size > maxArtifact {
		return nil, errTooLarge
	}
	data, cached := recent.get(shown.Digest)
	if !cached {
		if data, err = f.read(ctx, address); err != nil {
			return nil, f.withhold(ctx, err)
		}
		if err := verify(data, shown.Digest); err != nil {
			return nil, err
		}
		recent.put(shown.Digest, data)
	}
	f.held.Add(int64(len(data)))
	return data, nil
}

func (f *Fetcher) read(ctx context.Context, address *url.URL) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, f.patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	// A transport alone follows no redirect.
	send := http.DefaultTransport.RoundTrip
	if _, inCluster := serviceOf(address); inCluster {
		send = f.forward
	}
	response, err := send(request)
	if err != nil {
		return nil, err
	}
	defer func() {
		// Closing alone could read the rest.
		cancel()
		_ = response.Body.Close()
	}()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return nil, errLost
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("%s answers %s", address.Host, response.Status)
	case response.ContentLength > maxArtifact:
		return nil, errTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(response.Body, maxArtifact+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxArtifact {
		return nil, errTooLarge
	}
	return data.Bytes(), nil
}

// withhold passes on the faults of this package. Any other error may name an address.
func (f *Fetcher) withhold(ctx context.Context, err error) error {
	if _, ours := errors.AsType[fault.Error](err); ours {
		return err
	}
	if ctx.Err() == nil {
		f.log.Warn("cannot download an artifact from source-controller", "error", err)
	}
	return withheld.Errorf(err, "its artifact cannot be downloaded from source-controller; the server's log says why")
}

func verify(data []byte, digest string) error {
	algorithm, want, _ := strings.Cut(digest, ":")
	if hashes[algorithm] == nil {
		return fault.New("its artifact has a digest of the unknown kind %q", algorithm).
			Fix("run source-controller with --artifact-digest-algo=sha256")
	}
	sum := hashes[algorithm]()
	sum.Write(data)
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return fault.New("the artifact that source-controller serves does not have the digest %s", digest).Fix("diff again")
	}
	return nil
}
