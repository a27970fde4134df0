package sensitive

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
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

// spellings are those that JSON, Helm and Kubernetes give a value.
func spellings(value string) []string {
	inJSON, _ := json.Marshal(value) // It is only text.
	inGo := strconv.Quote(value)
	return slices.Compact([]string{
		value, string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1], base64.StdEncoding.EncodeToString([]byte(value)),
	})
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
