package model

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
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
