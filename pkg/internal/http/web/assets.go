package web

import (
	"io/fs"
	"net/http"
	"sync"
)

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
