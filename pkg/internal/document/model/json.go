package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
)

// isJSON says whether text is a series of JSON objects. The YAML parser would
// refuse some: those with surrogate pairs, long keys or unusual characters.
func isJSON(text []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return false
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// jsonReader gives valid JSON the form that the YAML parser gives YAML.
type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	// offset, line and column are those of the last token, and start that of the document.
	start, offset, line, column int
}

func readJSON(text []byte, each func(*yaml.Node) bool) *readError {
	r := &jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1, column: 1}
	r.decoder.UseNumber()
	for r.decoder.More() {
		r.start = int(r.decoder.InputOffset())
		document, err := r.value()
		if err != nil {
			return &readError{r.line, err}
		}
		if !each(document) {
			break
		}
	}
	return nil
}

func (r *jsonReader) value() (*yaml.Node, error) {
	r.advance()
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.column}
	switch token := token.(type) {
	case nil:
		n.Value = "null"
	case string:
		if hasLoneSurrogate(r.text[r.offset:r.decoder.InputOffset()]) {
			return nil, fault.New(`a \u escape is half of a surrogate pair`).Fix(`write the whole character`)
		}
		n.Value = token
		n.Style = yaml.DoubleQuotedStyle
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			child, err := r.value()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = r.token()
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, err
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	if int(r.decoder.InputOffset())-r.start > maxWrittenBytes {
		return nil, errTooLong
	}
	return token, err
}

// advance moves the position to the next token.
func (r *jsonReader) advance() {
	next := len(r.text) - len(bytes.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:"))
	passed := r.text[r.offset:next]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		r.line += bytes.Count(passed, []byte("\n"))
		r.column = 1
		passed = passed[i+1:]
	}
	r.offset = next
	r.column += utf8.RuneCount(passed)
}

// escapes matches a surrogate pair, half of one, or any other escape.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

// hasLoneSurrogate finds what encoding/json would silently replace.
func hasLoneSurrogate(quoted []byte) bool {
	if !bytes.Contains(quoted, []byte(`\u`)) {
		return false
	}
	for _, match := range escapes.FindAllSubmatch(quoted, -1) {
		if match[1] != nil {
			return true
		}
	}
	return false
}
