package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

// meaning is what a key says of its value.
type meaning int

const (
	nothing meaning = iota
	// ambiguous is a key such as "secret", whose value is often the name of one.
	ambiguous
	// token is like password, but may have a count.
	token
	password
	// refers and data hold for all below the key: that names secrets, or is a Secret's data.
	refers
	data
)

func (m meaning) secret() bool { return m != nothing && m != refers }

// longestKey bounds the work on one key. Only its end counts.
const longestKey = 80

// The ends of keys, in lower case and without separators.
var (
	passwordEnds = strings.Fields(`password passwords passwd passphrase dbpass`)
	tokenEnds    = strings.Fields(`token tokens authorization dockerconfigjson secretkeybase
		apikey apikeys secretkey privatekey accesskey accountkey encryptionkey signingkey masterkey licensekey authkey sharedkey
		clientsecret jwtsecret appsecret apisecret sharedsecret sessionsecret cookiesecret signingsecret hmacsecret consumersecret`)
	ambiguousEnds = strings.Fields(`secret credential credentials`)
	harmlessEnds  = strings.Fields(`pullsecret tlssecret fromsecret proxypass fastcgipass uwsgipass grpcpass`)
	referenceEnds = strings.Fields(`secretref secretkeyref remoteref secretkeys encrypteddata`)
)

var (
	separators = strings.NewReplacer("-", "", "_", "", ".", "")
	// shortWord must stand alone, unlike in "bypass".
	shortWord = regexp.MustCompile(`(^|[-_.])(?i:pass|pwd|pw)$|[a-z](Pass|Pwd|Pw)$`)
)

func flatten(key string) string { return separators.Replace(strings.ToLower(key)) }

func meaningOf(key string) meaning {
	key = strings.TrimRight(key[max(0, len(key)-longestKey):], "0123456789-_.")
	flat := flatten(key)
	for _, form := range []string{"value", "base", "plaintext"} {
		if rest, ok := strings.CutSuffix(flat, form); ok && !strings.HasSuffix(flat, "secretkeybase") {
			flat = rest
		}
	}
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(flat, end) })
	}
	switch {
	case endsIn(referenceEnds...), strings.Contains(flat, "existing") && strings.Contains(flat, "secret"):
		return refers
	case strings.HasPrefix(flat, "checksum/"), endsIn(harmlessEnds...):
		return nothing
	case endsIn(passwordEnds...), endsIn("pass", "pwd", "pw") && shortWord.MatchString(key):
		return password
	case endsIn("passwordsecretkey"):
		return ambiguous
	case endsIn(tokenEnds...):
		return token
	case endsIn(ambiguousEnds...):
		return ambiguous
	}
	return nothing
}

// holders are keys that say nothing of their own: the one above speaks of their value, as in a parameter's schema.
var holders = []string{"value", "default", "const", "enum", "examples"}

// labelOf gives what a map calls its field "value": an entry of an env list does so, and an operation of a patch.
func labelOf(fields map[string]any) string {
	if path, ok := fields["path"].(string); ok && fields["op"] != nil {
		path = path[max(0, len(path)-longestKey):]
		return path[strings.LastIndex(path, "/")+1:]
	}
	for _, key := range []string{"name", "key"} {
		if label, ok := fields[key].(string); ok {
			return label
		}
	}
	return ""
}

// keyName is how people name the keys of a Secret, beside what they call the Secret itself.
var keyName = regexp.MustCompile(`^[a-z]+([A-Z_.-][a-z]+)*$`)

// namesKey reports whether a field such as secretKey or passwordSecretKey picks a key of a Secret that its map leads to.
func namesKey(fields map[string]any, key string) bool {
	stem := strings.TrimRight(key[:max(0, len(key)-len("key"))], "-_")
	if len(key) > longestKey || !strings.HasSuffix(flatten(key), "secretkey") {
		return false
	}
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return fields[key] != nil && fields[key] != "" })
	}
	if has(stem+"Name", stem+"_name", stem+"-name", stem+"_NAME") || key == "secretKey" && has("remoteRef") {
		return true
	}
	value, _ := fields[key].(string)
	named := isName(value) || len(value) <= longestKey && keyName.MatchString(value)
	// Beside a Secret that is for something else, the value must itself look like the key of a secret.
	return named && (has(stem) || meaningOf(value).secret() && has("secret", "secretName", "existingSecret")) ||
		key == "secretKey" && isName(value) && (has("name") || fields["existingSecret"] != nil)
}

var dataPath = regexp.MustCompile(`^/(data|stringData)(/|$)`)

func patchesData(operation map[string]any) bool {
	path, _ := operation["path"].(string)
	return dataPath.MatchString(path)
}

// targetsSecret reports whether a patch's selector can pick a Secret.
func targetsSecret(target any) bool {
	selector, targeted := target.(map[string]any)
	kind, _ := selector["kind"].(string)
	if !targeted || kind == "" || len(kind) > longestKey {
		return targeted
	}
	matches, err := regexp.MatchString("^(?:"+kind+")$", "Secret")
	return matches || err != nil
}

// isFlag reports whether the next argument of a command is a secret.
func isFlag(argument string) bool {
	return strings.HasPrefix(argument, "--") && !strings.ContainsAny(argument, "= ") && meaningOf(argument).secret()
}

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

// entryOf gives what is said of an entry whose own key says nothing, in a map of which each is said.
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
