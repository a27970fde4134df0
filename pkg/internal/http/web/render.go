package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

//go:embed templates/*.html assets
var files embed.FS

// page is what a view has to show. Its template defines "live", and may define "head", which updates leave alone.
type page struct {
	Title string
	// Section is the entry of the navigation that it belongs to.
	Section string
	// Status is zero for 200.
	Status int
	// Data is of the type that the template expects.
	Data     any
	template string
	redirect string

	// follows picks the changes that may affect it. It is nil for a page that is not kept up to date.
	follows func(service.Change) bool
	// again, if set, is when it goes out of date without a change.
	again time.Duration
}

func anything(service.Change) bool { return true }

func errorPage(status int, detail string) page {
	return page{Title: http.StatusText(status), Status: status, template: "error", Data: detail}
}

// frame is what the layout gets.
type frame struct {
	page
	User, CSRF string
	Restored   bool
	// Live is the part that is kept up to date, and Digest stands for it if it is.
	Live   template.HTML
	Digest string
}

// templates are parsed at the first request, so that no command pays for them.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).Funcs(renderedFunctions).ParseFS(files, "templates/_*.html"))
	names, _ := fs.Glob(files, "templates/[a-z]*.html") // The pattern is valid.
	all := map[string]*template.Template{}
	for _, name := range names {
		all[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return all
})

func (f frame) execute(part string) (string, error) {
	var text bytes.Buffer
	err := templates()["templates/"+f.template+".html"].ExecuteTemplate(&text, part, f)
	return text.String(), err
}

// newFrame renders the live part. v may be nil.
func newFrame(v *visit, p page) (frame, error) {
	f := frame{page: p}
	if v != nil {
		f.User = v.caller.Name
		f.CSRF = v.cookie.csrf()
		f.Restored = v.restored
	}
	live, err := f.execute("live")
	// A template has escaped it.
	f.Live = template.HTML(live)
	if p.follows != nil {
		f.Digest = digest([]byte(f.Title + live))
	}
	return f, err
}

func (s *site) write(w http.ResponseWriter, r *http.Request, v *visit, p page) {
	if p.redirect != "" {
		http.Redirect(w, r, p.redirect, http.StatusSeeOther)
		return
	}
	f, err := newFrame(v, p)
	var text string
	if err == nil {
		text, err = f.execute("layout")
	}
	if err != nil {
		status, detail := s.Explain(r.Context(), err)
		http.Error(w, detail, status)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = w.Write([]byte(text))
}

func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// assetVersion changes with any asset, so that browsers can keep each for good.
var assetVersion = sync.OnceValue(func() string {
	var all []byte
	names, _ := fs.Glob(files, "assets/*") // The pattern is valid, and what is embedded can be read.
	for _, name := range names {
		data, _ := files.ReadFile(name)
		all = append(all, data...)
	}
	return digest(all)
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	// During an upgrade, another replica may be asked for a version that it does not have.
	if r.URL.RawQuery == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}
