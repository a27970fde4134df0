package cli

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ink is a terminal's code for a colour.
type ink string

const (
	inkDim    ink = "2"
	inkRed    ink = "31"
	inkGreen  ink = "32"
	inkYellow ink = "33"
)

const (
	colourAuto   = "auto"
	colourAlways = "always"
	colourNever  = "never"
)

func colourFlag(cmd *cobra.Command, when *string) {
	choiceFlag(cmd, when, "color", "", "when to colour a diff", colourAuto, colourAlways, colourNever)
}

// takesCodes reports whether standard output is a terminal that understands them.
func (c *console) takesCodes() bool {
	_, terminal := c.terminal(c.out)
	return terminal && c.getenv("TERM") != "dumb"
}

// painter is standard output, and whether text for it is coloured.
type painter struct {
	out      io.Writer
	coloured bool
}

func (c *console) painter(when string) painter {
	return painter{c.out, when == colourAlways || when == colourAuto && c.takesCodes() && c.getenv("NO_COLOR") == ""}
}

func (p painter) paint(colour ink, text string) string {
	if !p.coloured || colour == "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// canAsk reports whether standard input is a terminal.
func (c *console) canAsk() bool {
	_, terminal := c.terminal(c.in)
	return terminal
}

// confirm asks a question that must not be skipped. Without a yes, its error starts with otherwise.
func (c *console) confirm(question, otherwise string) error {
	if !c.canAsk() {
		return badInput("%s; there is no terminal to ask on, so pass --yes", otherwise)
	}
	if !c.agrees(question) {
		return errors.New(otherwise)
	}
	return nil
}

func (c *console) agrees(question string) bool {
	_, _ = io.WriteString(c.err, question+" [y/N] ")
	answer, _ := bufio.NewReader(c.in).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// readHidden reads up to limit bytes of standard input. A terminal gets the prompt, and does not show what is typed.
func (c *console) readHidden(prompt string, limit int64) ([]byte, error) {
	if file, ok := c.in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		say(c.err, "%s", prompt)
		return term.ReadPassword(int(file.Fd()))
	}
	return io.ReadAll(io.LimitReader(c.in, limit))
}

// cleanInput undoes what echo, an editor or PowerShell adds to a value: a byte order mark, UTF-16, and the break after a single line.
func cleanInput(value []byte) []byte {
	value, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), value) // It refuses no input.
	if line, rest, ended := bytes.Cut(value, []byte("\n")); ended && len(rest) == 0 {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return value
}

type size struct{ columns, rows int }

func terminalSize(stream any) (size, bool) {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return size{}, false
	}
	columns, rows, err := term.GetSize(int(file.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return size{columns: 80, rows: 24}, true
	}
	return size{columns, rows}, true
}
