package rest

import (
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// formOverhead is room for a form's boundaries and file names, so that all
// files that pass offline can be sent.
const formOverhead = 1 << 20

// limitBody refuses a body that is announced as too large before reading any of it.
func limitBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit := int64(model.MaxInputBytes)
		if isForm(r) {
			limit += formOverhead
		}
		if r.ContentLength > limit {
			tooLarge().write(w)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		next.ServeHTTP(w, r)
	})
}

func tooLarge() *replyError {
	return refuse(http.StatusRequestEntityTooLarge, "the documents are larger than %d MiB", model.MaxInputBytes>>20)
}
