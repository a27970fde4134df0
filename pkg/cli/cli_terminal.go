package cli

import (
	"bufio"
	"bytes"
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

// paint leaves text as it is if there is no ink.
func (i ink) paint(text string) string {
	if i == "" {
		return text
	}
	return "\x1b[" + string(i) + "m" + text + "\x1b[0m"
}

const (
	colourAuto   = "auto"
	colourAlways = "always"
	colourNever  = "never"
)

func colourFlag(cmd *cobra.Command, when *string) {
	choiceFlag(cmd, when, "color", "", "when to colour a diff", colourAuto, colourAlways, colourNever)
}

// takesCodes reports whether w is a terminal that understands them.
func (c *console) takesCodes(w io.Writer) bool {
	_, terminal := c.terminal(w)
	return terminal && c.getenv("TERM") != "dumb"
}

func (c *console) colours(w io.Writer) bool { return c.takesCodes(w) && c.getenv("NO_COLOR") == "" }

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

// asMeant undoes what echo, an editor or PowerShell adds to a value.
func asMeant(value []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), value); err == nil {
		value = decoded
	}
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
