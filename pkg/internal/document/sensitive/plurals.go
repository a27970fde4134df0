package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

// pluralOf gives what a key such as apiKeys says of each entry of its map.
func pluralOf(n *name) meaning {
	singular, plural := strings.CutSuffix(strings.ToLower(n.key[max(0, len(n.key)-longestKey):]), "s")
	// The fields of a component or a source are our own, whatever it is called.
	if !plural || n.parent.is("components") || n.parent.is("sources") {
		return nothing
	}
	// Those such as externalSecrets hold the settings of a tool.
	if each := meaningOf(singular); each == token || each == password || slices.Contains(ambiguousEnds, singular) {
		return each
	}
	return nothing
}

var (
	lastWord = regexp.MustCompile(`[A-Z]?[a-z]+$|[A-Z]+$`)
	// settings end the keys that say how secrets are made, kept or used.
	settings = strings.Fields(`name namespace path file dir directory mount type kind mode format encoding algorithm policy
		provider backend store source engine method strategy class ref selector label annotation version enabled create generate
		ttl age lifetime expiry expiration duration timeout interval period rotation schedule second minute hour day
		length size count limit min max pattern regex charset prefix suffix header audience issuer scope description title required`)
	// companions stand beside a secret among credentials.
	companions = strings.Fields(`user username login id email host hostname server endpoint port database region account role
		bucket project profile tenant domain realm registry`)
)

// entryOf gives what is said of an entry that tells nothing itself, in a map of which each is said.
func entryOf(each meaning, key string) meaning {
	word := strings.ToLower(lastWord.FindString(key[max(0, len(key)-longestKey):]))
	switch {
	case slices.Contains(settings, strings.TrimSuffix(word, "s")), slices.Contains(settings, word),
		each == ambiguous && slices.Contains(companions, word):
		return nothing
	case key == "key":
		// It may be one of a Secret's keys.
		return ambiguous
	}
	return each
}
