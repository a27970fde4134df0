package renderer

import (
	"fmt"
	"regexp"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// Many charts give their tests random names. Flux runs none by default, so those must not cost each chart a second rendering.

var mentionsTest = regexp.MustCompile(`helm\.sh/hook['"]?: *['"]?test`)

// bracketTests has each template that seems to hold a test say when it begins and ends. It writes the same as before.
func bracketTests(c *chart.Chart) {
	for i, file := range c.Templates {
		if mentionsTest.Match(file.Data) {
			c.Templates[i] = &common.File{Name: file.Name, Data: fmt.Appendf(nil, "{{beginTest .}}%s{{endTest}}", file.Data)}
		}
	}
	for _, sub := range c.Dependencies() {
		bracketTests(sub)
	}
}

// askers notes which templates ask for the time or for something random.
type askers struct {
	// within has the bracketed templates that are running, the outermost first.
	within []string
	// files has "" for any template that is not bracketed.
	files map[string]bool
}

func (a *askers) note() {
	if len(a.within) == 0 {
		a.files[""] = true
	} else {
		a.files[a.within[0]] = true
	}
}

// begin takes the name from the template's data, so one that another includes counts as that.
func (a *askers) begin(data any) string {
	top, _ := data.(common.Values)
	template, _ := top["Template"].(common.Values)
	name, _ := template["Name"].(string)
	a.within = append(a.within, name)
	return ""
}

func (a *askers) end() string {
	a.within = a.within[:max(len(a.within)-1, 0)]
	return ""
}

// withoutTests leaves out the tests that Flux does not run. It reports whether a template that has asked writes anything else.
func (h *helmJob) withoutTests(all []manifest) (applied []manifest, varies bool) {
	for _, m := range all {
		metadata, _ := m.object["metadata"].(object)
		annotations, _ := metadata["annotations"].(object)
		if hook := text(annotations, annotationHook); h.release.GetTest().Enable || hook != "test" && hook != "test-success" {
			applied = append(applied, m)
			varies = varies || h.askers.files[m.file]
		}
	}
	return applied, varies || h.askers.files[""]
}
