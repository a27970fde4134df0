package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/subtle"
	"fmt"
	"maps"
	"slices"
)

// MediaType is that of an Artifact's Manifest.
const MediaType = "application/vnd.oci.image.manifest.v1+json"

const (
	kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [objects.yaml]\n"
	config        = "{}"
	manifest      = `{"schemaVersion":2,"mediaType":"` + MediaType + `",` +
		`"config":{"mediaType":"application/vnd.cncf.flux.config.v1+json","digest":%q,"size":%d},` +
		`"layers":[{"mediaType":"application/vnd.cncf.flux.content.v1.tar+gzip","digest":%q,"size":%d}]}`
)

// Artifact is a Set as Flux pulls it from a registry.
type Artifact struct {
	// Digest is that of Manifest.
	Digest   string
	Manifest []byte
	// Blobs holds what Manifest names, by digest.
	Blobs map[string][]byte
	// Layer is the digest of the blob that has the objects.
	Layer string
}

// Pack gives the same bytes for the same objects, in every version: clusters name them by
// digest, and only the objects are stored. So nothing is compressed, and no file has a time.
func (s Set) Pack() Artifact {
	var objects, files, layer bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(&objects, "---\n%s\n", s[key])
	}
	// Writing to memory does not fail.
	archive := tar.NewWriter(&files)
	add := func(name string, content []byte) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content)), Format: tar.FormatUSTAR})
		_, _ = archive.Write(content)
	}
	add("kustomization.yaml", []byte(kustomization))
	add("objects.yaml", objects.Bytes())
	_ = archive.Close()
	zip, _ := gzip.NewWriterLevel(&layer, gzip.NoCompression)
	_, _ = zip.Write(files.Bytes())
	_ = zip.Close()

	configDigest, layerDigest := digest([]byte(config)), digest(layer.Bytes())
	text := fmt.Appendf(nil, manifest, configDigest, len(config), layerDigest, layer.Len())
	return Artifact{digest(text), text, map[string][]byte{configDigest: []byte(config), layerDigest: layer.Bytes()}, layerDigest}
}

// User is the name under which Flux pulls an environment's artifacts. Their repositories are below it.
func User(tenant, environment string) string { return tenant + "/" + environment }

// Proof is all that is stored of a password. That is long and random, so a plain hash cannot be undone.
func Proof(password string) string { return digest([]byte(password)) }

// Proves takes the same time wherever the two differ. Nothing proves an empty proof.
func Proves(password, proof string) bool {
	return subtle.ConstantTimeCompare([]byte(Proof(password)), []byte(proof)) == 1
}
