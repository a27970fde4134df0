package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// File is YAML or JSON with any number of documents. Problems in one without a Name have no position.
type File struct {
	Name string
	Data []byte
}

// readError is a fault after which a file cannot be read on.
type readError struct {
	line  int
	cause error
}

// read passes each document of data to each, for as long as that returns true.
func read(data []byte, each func(*yaml.Node) bool) *readError {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Faults become U+FFFD.
	if i := bytes.IndexRune(text, utf8.RuneError); i >= 0 && !utf8.Valid(data) {
		return &readError{lineAt(text, i), fault.New("the text is not valid Unicode").Fix("save the file as UTF-8")}
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return &readError{lineAt(text, i), fault.New("the text holds a NUL character").Fix("save the file as UTF-8")}
	}
	// Files that were joined keep their byte order marks.
	text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))
	if isJSON(text) {
		return readJSON(text, each)
	}

	input := &io.LimitedReader{R: bytes.NewReader(text)}
	decoder := yaml.NewDecoder(input)
	for {
		// The parser builds a whole document before it can be measured, so it is kept short of input.
		input.N = maxWrittenBytes + 1
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case input.N == 0:
			return &readError{cause: errTooLong}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return syntaxError(text, err)
		case !each(document.Content[0]):
			return nil
		}
	}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

var (
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// bareExpression finds an unquoted expression that YAML reads as its own syntax.
	bareExpression = regexp.MustCompile(`^[^"'#]*(\$\{\{.*: .*\}\}|[\[{].*\$\{\{)`)
)

func syntaxError(text []byte, err error) *readError {
	match := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	if strings.HasPrefix(match[2], "exceeded max depth") {
		return &readError{line, errTooDeep}
	}
	invalid := fault.New("not valid YAML: %s", clip(match[2]))
	number := 0
	for content := range bytes.Lines(text) {
		// The parser names either the faulty line or the one before it.
		number++
		if number != line && number != line+1 {
			continue
		}
		switch {
		case bareExpression.Match(content):
			return &readError{number, invalid.Fix(`quote an expression that holds ": " or stands inside { } or [ ]`)}
		case bytes.HasPrefix(bytes.TrimLeft(content, " "), []byte("\t")):
			return &readError{number, invalid.Fix("indent with spaces, not tabs")}
		}
	}
	return &readError{line, invalid}
}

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
	return slices.ContainsFunc(escapes.FindAllSubmatch(quoted, -1), func(match [][]byte) bool { return match[1] != nil })
}
