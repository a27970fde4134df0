package causes

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/test/harness"
)

//go:embed testdata
var testdata embed.FS

// A failure is one case, as the package's comment describes it.
type failure struct {
	name, sentence string
	files          map[string]string

	// First, Fault and Fix are what @VALUE@ stands for in each release. Only the fault's is always made.
	First, Fix *string
	Fault      string
	// The finding's summary must match each of Summary, and its next step each of Next.
	Summary, Next []pattern
}

// A pattern ignores case, and its dots match line breaks.
type pattern struct{ *regexp.Regexp }

func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile("(?is)" + string(text))
	return err
}

func load(set Set) (failures []failure, err error) {
	files, _ := fs.Glob(testdata, path.Join("testdata", string(set), "*.txtar")) // fails only on a malformed pattern
	if len(files) == 0 {
		return nil, fmt.Errorf("testdata/%s has no cases", set)
	}
	for _, file := range files {
		f, err := parse(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		failures = append(failures, f)
	}
	return failures, nil
}

func parse(file string) (failure, error) {
	text, err := testdata.ReadFile(file)
	if err != nil {
		return failure{}, err
	}
	archive := txtar.Parse(text)
	f := failure{
		name: strings.TrimSuffix(path.Base(file), ".txtar"), sentence: strings.TrimSpace(string(archive.Comment)),
		files: map[string]string{},
	}
	for _, member := range archive.Files {
		f.files[member.Name] = string(member.Data)
	}
	if err := yaml.UnmarshalStrict([]byte(f.files["case.yaml"]), &f); err != nil {
		return f, err
	}
	if len(f.Summary) == 0 || len(f.Next) == 0 {
		return f, errors.New("case.yaml needs summary and next")
	}
	return f, nil
}

// lacks lists what keeps a finding from naming the cause.
func (f failure) lacks(finding harness.Finding) (lacks []string) {
	if reason := cmp.Or(finding.Reason, "missing"); reason == "missing" || reason == "Unknown" || reason == "Pending" {
		lacks = append(lacks, "the reason is "+reason)
	}
	for _, p := range f.Summary {
		if !p.MatchString(finding.Summary) {
			lacks = append(lacks, "the summary does not match "+p.String())
		}
	}
	for _, p := range f.Next {
		if !p.MatchString(finding.Next) {
			lacks = append(lacks, "the next step does not match "+p.String())
		}
	}
	return lacks
}
