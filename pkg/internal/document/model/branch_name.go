package model

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
)

const (
	// maxBranchName leaves room in a host's first label for a component's name.
	maxBranchName    = 40
	maxNamespace     = 63
	branchHashLength = 8
)

// NameFrom names the environment of a branch in a tenant, after an optional prefix. Pipelines find
// their previews again by it, so it must never change. It always ends in a hash of the branch:
// one that is called prod must not stand for the environment prod, least of all in a deletion.
func NameFrom(tenant, prefix, branch string) (string, error) {
	if branch == "" {
		return "", errors.New("the branch is empty")
	}
	room := min(maxBranchName, maxNamespace-len(tenant+tenantSeparator)) - len("-") - branchHashLength
	words := slug(branch)
	switch {
	case prefix != "":
		if err := CheckName(prefix); err != nil {
			return "", err
		}
		if reserved(prefix + "-") {
			return "", fault.New("names that start with %s- are reserved for the cluster", prefix).Fix("choose another prefix")
		}
	case words == "" || !unicode.IsLetter(rune(words[0])) || reserved(words[:min(len(words), max(room, 0))]+"-"):
		prefix = "b"
	}
	if room < max(len(prefix), 1) {
		return "", fault.New("a name in tenant %s has room for %d characters before its hash", tenant, max(room, 0)).Fix("shorten the prefix, or give a name outright")
	}
	words = strings.TrimPrefix(prefix+"-"+words, "-")
	sum := sha256.Sum256([]byte(branch))
	hash := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:branchHashLength])
	return strings.TrimRight(words[:min(len(words), room)], "-") + "-" + hash, nil
}

// slug joins the runs of ASCII letters and digits with dashes. Accents are dropped from their letters.
func slug(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r):
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))), "-")
}
