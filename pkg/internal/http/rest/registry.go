package rest

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// registryRoutes are the pull half of the OCI distribution API, by digest alone. A route for GET takes HEAD too.
func (s *Server) registryRoutes(mux *http.ServeMux) {
	const repository = "GET /v2/{tenant}/{environment}/{name}"
	mux.Handle("GET /v2/{$}", s.pulling(func(http.ResponseWriter, *http.Request, *service.Puller) error { return nil }))
	manifest := func(a artifact.Artifact) map[string][]byte { return map[string][]byte{a.Digest: a.Manifest} }
	mux.Handle(repository+"/manifests/{digest}", s.pulling(part(artifact.MediaType, manifest)))
	blobs := func(a artifact.Artifact) map[string][]byte { return a.Blobs }
	mux.Handle(repository+"/blobs/{digest}", s.pulling(part("application/octet-stream", blobs)))
}

type pull func(http.ResponseWriter, *http.Request, *service.Puller) error

// pulling lets in only an environment's own login, and refuses in the form that registries have.
func (s *Server) pulling(next pull) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
		user, password, _ := r.BasicAuth()
		puller, err := s.service.Puller(r.Context(), user, password)
		if err == nil {
			err = next(w, r, puller)
		}
		if err == nil {
			return
		}
		refusal, code := s.explain(r.Context(), r.Pattern, err), "UNAVAILABLE"
		switch refusal.Status {
		case http.StatusUnauthorized:
			code = "UNAUTHORIZED"
			w.Header().Set("WWW-Authenticate", `Basic realm="stackbridge"`)
		case http.StatusNotFound:
			code = "NAME_UNKNOWN"
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(refusal.Status)
		_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"errors": {{"code": code, "message": refusal.Detail}}})
	})
}

// part answers with the one of an artifact's parts that has the request's digest.
func part(mediaType string, parts func(artifact.Artifact) map[string][]byte) pull {
	return func(w http.ResponseWriter, r *http.Request, puller *service.Puller) error {
		artifact, err := puller.Artifact(r.Context(), r.PathValue("tenant"), r.PathValue("environment"), r.PathValue("name"))
		if err != nil {
			return err
		}
		content, ok := parts(artifact)[r.PathValue("digest")]
		if !ok {
			return refuse(http.StatusNotFound, "the artifact has nothing with that digest, and no tags")
		}
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		w.Header().Set("Docker-Content-Digest", r.PathValue("digest"))
		_, _ = w.Write(content)
		return nil
	}
}
