// Package browser drives headless Chromium for the tests of the web page.
package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/stackbridge/stackbridge/test/harness"
)

// patience bounds every wait. It is reached only when a test fails.
const patience = 3 * time.Minute

// Tab is one page of a browser of its own. A fault of a script, or a breach of the page's policy, fails the test.
type Tab struct {
	tb   testing.TB
	page *rod.Page

	mu       sync.Mutex
	faults   []string
	requests []string
}

// Open starts the chromium on PATH. Without one it skips the test, unless BROWSER_REQUIRED is set.
func Open(tb testing.TB) *Tab {
	tb.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("BROWSER_REQUIRED") == "" {
		tb.Skip("there is no chromium on PATH")
	}
	harness.Check(tb, err)
	// Chromium will not start as root with its sandbox. The rule keeps it from looking up any other host.
	l := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("hide-scrollbars").
		Set("disable-component-update").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	address, err := l.Launch()
	harness.Check(tb, err)
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	harness.Check(tb, browser.Connect())

	t := &Tab{tb: tb}
	tb.Cleanup(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, fault := range t.faults {
			tb.Errorf("the browser says: %s", fault)
		}
		if browser.Close() != nil {
			l.Kill()
		}
		l.Cleanup()
	})
	t.page, err = browser.Page(proto.TargetCreateTarget{})
	harness.Check(tb, err)
	go t.page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) { t.note(&t.faults, e.ExceptionDetails.Exception.Description) },
		func(e *proto.PageJavascriptDialogOpening) { t.note(&t.faults, "a dialog has opened: "+e.Message) },
		func(e *proto.NetworkRequestWillBeSent) { t.note(&t.requests, string(e.Type)+" "+e.Request.URL) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				t.note(&t.faults, e.Entry.Text)
			}
		},
	)()
	t.Resize(1280, 800)
	return t
}

func (t *Tab) note(list *[]string, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*list = append(*list, text)
}

// Requests lists all so far, as TYPE URL.
func (t *Tab) Requests() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.requests
}

func (t *Tab) patient() *rod.Page { return t.page.Timeout(patience) }

// Visit loads an address.
func (t *Tab) Visit(address string) {
	t.tb.Helper()
	t.leaving(func() error { return t.patient().Navigate(address) })
}

// leaving returns once cause has led to another page, and that has loaded.
func (t *Tab) leaving(cause func() error) {
	t.tb.Helper()
	loaded := t.patient().WaitEvent(&proto.PageLoadEventFired{})
	harness.Check(t.tb, cause())
	loaded()
}

// Sees waits until an element that the selector matches holds the text.
func (t *Tab) Sees(selector, text string) {
	t.tb.Helper()
	const holds = `(selector, text) => [...document.querySelectorAll(selector)]` +
		`.some((e) => e.checkVisibility() && e.textContent.includes(text))`
	harness.Eventually(t.tb, selector+" to hold "+text, func() bool {
		// A page that is being left has no answer.
		result, err := t.patient().Eval(holds, selector, text)
		return err == nil && result.Value.Bool()
	})
}

// Eval returns the value of a JavaScript expression, as text.
func (t *Tab) Eval(expression string) string {
	t.tb.Helper()
	result, err := t.patient().Eval(`() => String(` + expression + `)`)
	harness.Check(t.tb, err)
	return result.Value.Str()
}

// Focus moves the focus to the link or button with the text.
func (t *Tab) Focus(text string) {
	t.tb.Helper()
	t.Sees("a, button", text)
	const focus = `(text) => [...document.querySelectorAll("a, button")].find((e) => e.textContent.trim() === text).focus()`
	_, err := t.patient().Eval(focus, text)
	harness.Check(t.tb, err)
}

// Press follows the link or button with the text, by the keyboard, and waits for the next page.
func (t *Tab) Press(text string) {
	t.tb.Helper()
	t.Focus(text)
	t.leaving(func() error { return t.page.Keyboard.Type(input.Enter) })
}

// Type replaces the text of the named field.
func (t *Tab) Type(name, text string) {
	t.tb.Helper()
	field, err := t.patient().Element(`[name="` + name + `"]`)
	harness.Check(t.tb, err)
	harness.Check(t.tb, field.SelectAllText())
	harness.Check(t.tb, field.Input(text))
}

// Resize sets the size of the window.
func (t *Tab) Resize(width, height int) {
	t.tb.Helper()
	viewport := &proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}
	harness.Check(t.tb, t.patient().SetViewport(viewport))
}

// Area is the part of a page that a picture shows.
type Area int

// The areas that Photograph takes.
const (
	Window Area = iota
	WholePage
)

// Photograph writes the window, or the whole page, to a PNG file, in the theme "light" or "dark".
func (t *Tab) Photograph(path, theme string, area Area) {
	t.tb.Helper()
	media := proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: theme}}}
	harness.Check(t.tb, media.Call(t.page))
	picture, err := t.patient().Screenshot(area == WholePage, nil)
	harness.Check(t.tb, err)
	harness.Check(t.tb, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Check(t.tb, os.WriteFile(path, picture, 0o644))
}

// SignIn opens a page of the server, by way of signing in with the token.
func (t *Tab) SignIn(address, token string) {
	t.tb.Helper()
	t.Visit(address)
	t.Type("token", token)
	t.Press("Sign in with a token")
}
