package sensitive

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The lengths of quotes. A shorter secret is in too many words, and one below loose counts only as a word of its own.
// A longer one is known by its pieces, so also where a message has cut or folded it.
const (
	shortest = 4
	loose    = 8
	piece    = 16
)

// Piece is more bytes than stay unmasked of a secret that has been cut short.
const Piece = piece

// quotes finds secrets in a text, at a cost that does not depend on their number.
type quotes struct {
	pieces  map[string]bool
	lengths map[int]bool
}

func newQuotes() *quotes { return &quotes{map[string]bool{}, map[int]bool{}} }

// longestInURL is the most bytes of a value that is looked for in a URL.
const longestInURL = 4 << 10

// IsBinary reports whether a value is a file such as a keystore, which a message can quote only in base64.
// A short key is none, and nor is text in another encoding than UTF-8.
func IsBinary(value string) bool {
	return len(value) > longestInURL && strings.Contains(value, "\x00") && !utf8.ValidString(value)
}

// spellings are those that JSON, URLs, Helm and Kubernetes give a value.
func spellings(value string) []string {
	all := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	if IsBinary(value) {
		return all
	}
	inJSON, _ := json.Marshal(value) // It is only text.
	inGo := strconv.Quote(value)
	all = append(all, value, string(inJSON[1:len(inJSON)-1]), inGo[1:len(inGo)-1])
	if len(value) <= longestInURL {
		inQuery := url.QueryEscape(value)
		all = append(all, inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(value))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Cost is the bytes of all the spellings of a value, and a charge for its entries in a [Masker]. That takes memory in proportion.
func Cost(value string) int {
	cost := 256
	for _, text := range spellings(value) {
		cost += len(text)
	}
	return cost
}

func (q *quotes) add(value string) {
	if len(value) < shortest {
		return
	}
	for _, text := range spellings(value) {
		for i := 0; i < len(text); i += piece {
			part := text[max(0, min(i, len(text)-piece)):min(i+piece, len(text))]
			q.pieces[part] = true
			q.lengths[len(part)] = true
		}
	}
}

// hide puts one mask for each run of pieces.
func (q *quotes) hide(text string) string {
	if len(q.pieces) == 0 || len(text) < shortest {
		return text
	}
	var out strings.Builder
	lengths, end := slices.Collect(maps.Keys(q.lengths)), -1
	for i := range len(text) {
		masking := i <= end
		for _, n := range lengths {
			if i+n <= len(text) && q.pieces[text[i:i+n]] && (n >= loose || !inWord(text, i-1) && !inWord(text, i+n)) {
				end = max(end, i+n)
			}
		}
		if i >= end {
			out.WriteByte(text[i])
		} else if !masking {
			out.WriteString(Mask)
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && isKeyLetter(rune(text[i])) && !strings.ContainsRune("-.", rune(text[i]))
}
