package model

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

var (
	scpStyle = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?([\w~][^@]*)$`)
	ociPath  = regexp.MustCompile(`^[a-z0-9._/-]*$`)
	// badGitName is the converse of git check-ref-format.
	badGitName = regexp.MustCompile(`^$|^@$|^[-/.]|[/.]$|\.\.|//|/\.|@\{|\.lock(/|$)|[\x00-\x20\x7f~^:?*\[\\]`)

	checkGitName = accepts(func(s string) bool { return len(s) <= 255 && !badGitName.MatchString(s) }, "a valid name for a branch or a tag")
	checkRange   = accepts(isRange, "a version such as 1.4.0, or a range such as 1.x")
	checkSlashes = matches(`^[^\\\r\n\t]*$`, "a path with / between its folders")
)

func isRange(s string) bool {
	_, err := semver.NewConstraint(s)
	return err == nil
}

// parseURL never quotes the URL, which may hold a password.
func parseURL(s string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || strings.ContainsAny(s, " \t") {
		return nil, fault.New("is not a valid URL").Fix("write SCHEME://HOST/PATH, with no spaces or credentials")
	}
	if _, has := u.User.Password(); has {
		return nil, fault.New("holds a password").Fix("put it in a Secret, and name that in secretRef")
	}
	if !slices.Contains(schemes, u.Scheme) || !strings.HasPrefix(s, u.Scheme) || u.Hostname() == "" {
		return nil, fmt.Errorf("must start with %s:// and a host", strings.Join(schemes, ":// or "))
	}
	return u, nil
}

func checkGitURL(s string) error {
	if match := scpStyle.FindStringSubmatch(s); match != nil {
		return fault.New("is in scp style, which Flux does not read").Fix("write ssh://%s/%s", clip(match[1]), clip(match[2]))
	}
	_, err := parseURL(s, "https", "http", "ssh")
	return err
}

func checkHelmURL(s string) error {
	_, err := parseURL(s, "https", "http", "oci")
	return err
}

func checkOCIURL(s string) error {
	u, err := parseURL(s, "oci")
	switch {
	case err != nil:
		return err
	case strings.ContainsAny(u.Path, ":@"):
		return fault.New("holds a tag or a digest").Fix("give that as ref, or as the chart's version")
	case u.User != nil, strings.ContainsAny(s, "?#"), !ociPath.MatchString(u.Path):
		return fault.New("is not an OCI repository").Fix("write oci://HOST/PATH in lowercase")
	}
	return nil
}

// CheckArtifactURL refuses what Flux cannot use as a registry.
func CheckArtifactURL(s string) error {
	u, err := parseURL(s, "https", "http")
	switch {
	case err != nil:
		return err
	case u.User != nil, strings.ContainsAny(s, "?#"), strings.Trim(u.Path, "/") != "":
		return errors.New("takes only a host and a port, because a registry is served at the root")
	case !strings.ContainsAny(u.Host, ".:"):
		return fault.New("needs a dot in its host, or a port").Fix("Flux would take it for a name on a public registry")
	}
	return nil
}

// checkCertificates quotes nothing, because a key may have been pasted along.
func checkCertificates(s string) error {
	if strings.Contains(s, "PRIVATE KEY") || !x509.NewCertPool().AppendCertsFromPEM([]byte(s)) {
		return errors.New("must be PEM certificates, with no private key")
	}
	return nil
}

// checkPath accepts a path that stays within its repository.
func checkPath(s string) error {
	if cleaned := path.Clean(s); cleaned == ".." || strings.HasPrefix(cleaned, "../") {
		return fault.New("%q leaves the repository", clip(s)).Fix("give a path from its root")
	}
	return checkSlashes(s)
}

func checkDeliveryPath(s string) error {
	switch {
	case path.IsAbs(s):
		return fault.New("%q leaves the repository", clip(s)).Fix("drop the leading /")
	case slices.Contains(strings.Split(strings.ToLower(s), "/"), ".git"):
		return fault.New("%q is Git's own", clip(s)).Fix("choose another folder")
	}
	return checkPath(s)
}
