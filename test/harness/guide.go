package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Guide follows a page of the manual from its top. A YAML block that starts with "# FILE" replaces that file,
// and one that starts with "# FILE, continued" adds to it. Each shell block is a step.
type Guide struct {
	// Edit changes a block before it is used, as by giving a test its own names and shorter times.
	Edit func(string) string

	env    *Env
	dir    string
	blocks [][]string
	files  map[string]string
}

var (
	fenced   = regexp.MustCompile("(?s)```(yaml|sh)\n(.*?)```")
	fileName = regexp.MustCompile(`^# (\S+\.yaml)(, continued)?\n`)
)

// Guide opens a page of docs/. The test fails unless it takes every step.
func (e *Env) Guide(page string) *Guide {
	e.tb.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	Check(e.tb, err)
	g := &Guide{env: e, dir: e.tb.TempDir(), blocks: fenced.FindAllStringSubmatch(string(text), -1), files: map[string]string{}}
	e.tb.Cleanup(func() {
		if len(g.blocks) > 0 && !e.tb.Failed() {
			e.tb.Errorf("%s goes on with:\n%s", page, g.blocks[0][0])
		}
	})
	return g
}

// Next writes the files up to the next step, and runs that, which must have the given words and succeed.
func (g *Guide) Next(words string) *Command {
	tb := g.env.tb
	tb.Helper()
	for len(g.blocks) > 0 {
		language, text := g.blocks[0][1], g.blocks[0][2]
		g.blocks = g.blocks[1:]
		if language == "yaml" {
			g.write(g.Edit(text))
			continue
		}
		if !strings.Contains(text, words) {
			tb.Fatalf("the next step lacks %q:\n%s", words, text)
		}
		// Exported variables last from step to step.
		script := `cd "$1"; touch .variables; . ./.variables; stackbridge() { "$0" "$@"; }` + "\n" + g.Edit(text) + "export -p > .variables"
		return g.env.Start("/bin/sh", "-euc", script, g.env.Server.Program(), g.dir).Exits(Done)
	}
	tb.Fatalf("no step is left for %q", words)
	return nil
}

func (g *Guide) write(text string) {
	g.env.tb.Helper()
	named := fileName.FindStringSubmatch(text)
	if named == nil {
		g.env.tb.Fatalf("this block names no file:\n%s", text)
	}
	if named[2] != "" {
		text = g.files[named[1]] + text
	}
	g.files[named[1]] = text
	Check(g.env.tb, os.WriteFile(filepath.Join(g.dir, named[1]), []byte(text), 0o600))
}
