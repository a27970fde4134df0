package helmstore

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// separator is what Helm splits a manifest at.
var separator = regexp.MustCompile(`(?m)^---`)

// Omit returns the newest of a release's Secrets without the objects that match, so that an uninstall leaves those.
// It is nil if there is nothing to take out.
func Omit(secrets []corev1.Secret, match func(Object) bool) (*corev1.Secret, error) {
	release, err := Latest(secrets)
	if release == nil {
		return nil, err
	}
	documents := separator.Split(release.Manifest, -1)
	rest := slices.DeleteFunc(slices.Clone(documents), func(document string) bool {
		return slices.ContainsFunc((&Release{Namespace: release.Namespace, Manifest: document}).Objects(), match)
	})
	if len(rest) == len(documents) {
		return nil, nil
	}

	secret := new(slices.MaxFunc(secrets, byVersion)).DeepCopy()
	var fields map[string]json.RawMessage
	if err := decode(secret.Data["release"], &fields); err != nil {
		return nil, errors.New("a Helm release cannot be read again")
	}
	fields["manifest"], _ = json.Marshal(strings.Join(rest, "---")) // It is only text.
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err = errors.Join(json.NewEncoder(packer).Encode(fields), packer.Close())
	secret.Data["release"] = base64.StdEncoding.AppendEncode(nil, packed.Bytes())
	return secret, err
}
