package rest

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// request is embedded in every operation's input. It reads what huma cannot:
// path parameters that only some routes of an operation have, and documents as they were written.
type request struct {
	tenant, name string
	raw          *http.Request
}

// Resolve implements [huma.Resolver].
func (r *request) Resolve(ctx huma.Context) []error {
	r.raw, _ = humago.Unwrap(ctx)
	r.tenant = ctx.Param("tenant")
	r.name = ctx.Param("name")
	return nil
}

func (r *request) ref(kind string) service.Ref {
	return service.Ref{Kind: kind, Tenant: r.tenant, Name: r.name}
}

func isForm(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType == "multipart/form-data"
}

// files returns each part of a form, or else the body.
func (r *request) files() ([]model.File, error) {
	if !isForm(r.raw) {
		data, err := io.ReadAll(r.raw.Body)
		if err != nil {
			return nil, unreadable(err)
		}
		return []model.File{{Name: "body", Data: data}}, nil
	}
	form, err := r.raw.MultipartReader()
	if err != nil {
		return nil, unreadable(err)
	}
	var files []model.File
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short gives a wrapped EOF.
			return files, nil
		} else if err != nil {
			return nil, unreadable(err)
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return nil, unreadable(err)
		}
		// FileName would drop the folders, which tell two files of one name apart.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		files = append(files, model.File{Name: cmp.Or(disposition["filename"], part.FormName()), Data: data})
	}
}

func unreadable(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the body did not arrive within %s", readTimeout)
	}
	return refuse(http.StatusBadRequest, "the body cannot be read: %s", err)
}

// unquote returns the one entity tag of an If-Match header. It takes a weak
// tag too, because a proxy that compresses marks ours as weak.
func unquote(ifMatch string) (string, error) {
	tag := strings.Trim(strings.TrimPrefix(ifMatch, "W/"), `"`)
	if ifMatch != "" && (tag == "" || strings.ContainsAny(tag, `", `)) {
		return "", refuse(http.StatusBadRequest, "If-Match takes one ETag, or *")
	}
	return tag, nil
}

// withBody is the input of an operation that takes JSON.
type withBody[B any] struct {
	request
	Body B
}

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
