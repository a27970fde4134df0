package sensitive

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Mask stands for a secret. No document may hold it, so a masked copy cannot be applied by accident.
const Mask = "(masked-by-stackbridge)"

// Masker hides the secrets that it knows, and those that it finds.
type Masker struct {
	known Known
	// quotes finds the known ones within a text.
	quotes *quotes
}

// Masker prepares to hide what k knows.
func (k Known) Masker() Masker {
	m := Masker{k, newQuotes()}
	for value := range k.secrets {
		if !k.harmless[value] {
			m.quotes.add(value)
		}
	}
	return m
}

// JSON gives data with the mask in the place of each string or number that holds a secret. One that is
// only in part a secret goes whole, because a wrong guess at the secret's end would show the rest.
// The fields that name a document or an object stay. If there is nothing to hide, the result is data itself.
func (m Masker) JSON(data []byte) []byte {
	value := Decode(data)
	// Only here are the places of this value's own findings known.
	own := map[string]bool{}
	for _, f := range Find(value) {
		if !m.known.harmless[f.Value] {
			own[f.at.address()] = true
		}
	}
	changed := false
	value = rewrite(value, nil, func(text string, at *place) bool {
		hide := len(own) > 0 && own[at.address()] || !at.names() && m.holds(text)
		changed = changed || hide
		return hide
	})
	if !changed {
		return data
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return bytes.TrimSpace(out.Bytes())
}

func (m Masker) holds(text string) bool {
	return m.known.secrets[text] && !m.known.harmless[text] || m.quotes.hide(text) != text
}

// Message hides the secrets that a message quotes, and keeps its other words.
func (m Masker) Message(text string) string {
	s, at := &search{}, site{depth: 1}
	if s.shaped(text, at); mentionsSecret(text) {
		s.assignments(text, at, false)
	}
	if len(s.found) > 0 {
		own := newQuotes()
		for _, f := range s.found {
			if !m.known.harmless[f.Value] {
				own.add(f.Value)
			}
		}
		text = own.hide(text)
	}
	return m.quotes.hide(text)
}

// rewrite masks, in place, each string and number that hide picks.
func rewrite(value any, at *place, hide func(string, *place) bool) any {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			v[key] = rewrite(field, &place{at, key, -1}, hide)
		}
	case []any:
		for i, item := range v {
			v[i] = rewrite(item, &place{at, "", i}, hide)
		}
	case json.Number:
		if hide(v.String(), at) {
			return Mask
		}
	case string:
		if hide(v, at) {
			return Mask
		}
	}
	return value
}

// address tells places apart by the ends of their keys, so that a long key costs no more than a short one.
func (p *place) address() string {
	var out strings.Builder
	for ; p != nil; p = p.parent {
		out.WriteString(p.key[max(0, len(p.key)-longestKey):] + "\x00" + strconv.Itoa(p.index))
	}
	return out.String()
}

// names reports whether p is one of the fields that say which document or object this is.
func (p *place) names() bool {
	if p != nil && p.parent != nil && p.parent.parent == nil && p.parent.key == "metadata" {
		return p.key == "name" || p.key == "namespace"
	}
	return p != nil && p.parent == nil && (p.key == "kind" || p.key == "apiVersion")
}

// The lengths of quotes. A shorter secret is in too many words, and one below loose counts only as a word of its own.
// A longer one is known by its pieces, so also where a message has cut or folded it.
const (
	shortest = 4
	loose    = 8
	piece    = 16
)

// quotes finds secrets in a text, at a cost that does not depend on their number.
type quotes struct {
	pieces  map[string]bool
	lengths map[int]bool
}

func newQuotes() *quotes { return &quotes{map[string]bool{}, map[int]bool{}} }

// add takes in the spellings that Helm and Kubernetes give a value.
func (q *quotes) add(value string) {
	if len(value) < shortest {
		return
	}
	inJSON, _ := json.Marshal(value) // It is only text.
	inGo := strconv.Quote(value)
	spellings := []string{value, string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1], base64.StdEncoding.EncodeToString([]byte(value))}
	for _, text := range slices.Compact(spellings) {
		for i := 0; i < len(text); i += piece {
			part := text[max(0, min(i, len(text)-piece)):min(i+piece, len(text))]
			q.pieces[part], q.lengths[len(part)] = true, true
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
