// Package imageref takes apart an image as a container names it.
package imageref

import (
	"strings"
)

// Reference has a Tag, a Digest or both.
type Reference struct{ Repository, Tag, Digest string }

// Parse gives the tag latest to an image that names no version, as Kubernetes does.
func Parse(image string) (r Reference) {
	r.Repository, r.Digest, _ = strings.Cut(image, "@")
	// A colon before the last slash is that of a registry's port.
	if i := strings.LastIndex(r.Repository, ":"); i > strings.LastIndex(r.Repository, "/") {
		r.Tag = r.Repository[i+1:]
		r.Repository = r.Repository[:i]
	}
	if r.Tag == "" && r.Digest == "" {
		r.Tag = "latest"
	}
	return r
}

// Version is the tag, and the start of the digest if there is one.
func (r Reference) Version() string {
	if r.Digest == "" {
		return r.Tag
	}
	return r.Tag + "@" + Short(r.Digest)
}

// Short gives the start of a digest or a commit.
func Short(hash string) string {
	hash = hash[strings.LastIndex(hash, ":")+1:]
	return hash[:min(len(hash), 7)]
}

// Matches reports whether a search names r. That is a digest or its start, or a repository with or without a tag and a digest.
// The repository may lack its leading parts.
func (r Reference) Matches(search string) bool {
	if strings.HasPrefix(search, "sha256:") || strings.HasPrefix(search, "sha512:") {
		search = "@" + search
	}
	name, digest, _ := strings.Cut(search, "@")
	_, hash, _ := strings.Cut(r.Digest, ":")
	if len(search) >= 7 && strings.HasPrefix(hash, search) {
		return true
	}
	if digest != "" && !strings.HasPrefix(r.Digest, digest) && !strings.HasPrefix(hash, digest) {
		return false
	}
	if name == "" {
		return digest != ""
	}
	wanted := Parse(name)
	sameTag := wanted.Repository == name || wanted.Tag == r.Tag
	return sameTag && strings.HasSuffix("/"+qualified(r.Repository), "/"+official(wanted.Repository))
}

// qualified adds the registry that a container runtime takes where none is named.
func qualified(repository string) string {
	if host, _, ok := strings.Cut(repository, "/"); !ok || !strings.ContainsAny(host, ".:") && host != "localhost" {
		repository = "docker.io/" + repository
	}
	return official(repository)
}

// official adds the path under which Docker Hub has the images that name none.
func official(repository string) string {
	if name, ok := strings.CutPrefix(repository, "docker.io/"); ok && !strings.Contains(name, "/") {
		return "docker.io/library/" + name
	}
	return repository
}
