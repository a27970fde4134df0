package springtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// source is one file's properties, with flat keys.
type source struct {
	Name   string         `json:"name"`
	Values map[string]any `json:"source"`
}

// answer serves /APP/PROFILES[/LABEL] and /APP/PROFILES/LABEL/FILE.
func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if len(parts) < 2 {
		http.NotFound(w, r)
		return
	}
	application, profiles, rest := unescape(parts[0]), strings.Split(parts[1], ","), parts[2:]
	label := ""
	if len(rest) > 0 && !r.URL.Query().Has("useDefaultLabel") {
		label = rest[0]
		rest = rest[1:]
	}
	commit, files := s.checkout(label)
	sources, err := files.sources(application, profiles)
	switch {
	case files == nil:
		http.NotFound(w, r)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case len(rest) == 0:
		reply := map[string]any{
			"name": application, "profiles": profiles, "label": unescape(label),
			"version": commit, "state": nil, "propertySources": sources,
		}
		if s.options.NoVersion {
			reply["version"] = nil
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // The client may have left.
	default:
		if text, found := files.template(application, profiles, path.Join(rest...)); found {
			serveFile(w, r, text, sources)
		} else {
			http.NotFound(w, r)
		}
	}
}

func serveFile(w http.ResponseWriter, r *http.Request, text string, sources []source) {
	switch {
	case r.Header.Get("If-Modified-Since") != "":
		// The real one looks only at the template's time, so it hides changed properties.
		w.WriteHeader(http.StatusNotModified)
		return
	case r.URL.Query().Get("resolvePlaceholders") != "false" && r.Header.Get("Accept") != "application/octet-stream":
		text = strings.ReplaceAll(substitute(strings.ReplaceAll(text, `\${`, "$_{"), sources, 0), "$_{", "${")
	}
	w.Header().Set("Content-Type", "text/plain;charset=UTF-8")
	_, _ = io.WriteString(w, text) // The client may have left.
}

// suffixes are in the order in which they win: the last profile first, and none last.
func suffixes(profiles []string) (all []string) {
	for _, profile := range slices.Backward(profiles) {
		all = append(all, "-"+profile)
	}
	return append(all, "")
}

// template looks in the application's folder first, as with searchPaths: '{application}'.
func (f Files) template(application string, profiles []string, name string) (string, bool) {
	extension := path.Ext(name)
	for _, folder := range []string{application, ""} {
		for _, suffix := range suffixes(profiles) {
			if text, ok := f[path.Join(folder, strings.TrimSuffix(name, extension)+suffix+extension)]; ok {
				return text, true
			}
		}
	}
	return "", false
}

// sources are in the order in which they win.
func (f Files) sources(application string, profiles []string) ([]source, error) {
	var names []string
	for _, suffix := range suffixes(profiles) {
		for _, folder := range []string{application, ""} {
			for _, base := range []string{application, "application"} {
				names = append(names, path.Join(folder, base+suffix+".yml"), path.Join(folder, base+suffix+".yaml"))
			}
		}
	}
	sources := []source{}
	for _, name := range names {
		var tree map[string]any
		if err := yaml.Unmarshal([]byte(f[name]), &tree); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if len(tree) > 0 {
			s := source{name, map[string]any{}}
			s.flatten("", tree)
			sources = append(sources, s)
		}
	}
	return sources, nil
}

// flatten has no key to decrypt with, so every {cipher} value fails.
func (s source) flatten(key string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for name, field := range v {
			s.flatten(strings.TrimPrefix(key+"."+name, "."), field)
		}
	case []any:
		if len(v) == 0 {
			s.Values[key] = ""
		}
		for i, item := range v {
			s.flatten(fmt.Sprintf("%s[%d]", key, i), item)
		}
	case nil:
		s.Values[key] = ""
	default:
		if strings.HasPrefix(fmt.Sprint(v), "{cipher}") {
			key = "invalid." + key
			v = "<n/a>"
		}
		s.Values[key] = v
	}
}

// substitute replaces ${KEY} and ${KEY:DEFAULT} as text, and leaves what it does not know.
func substitute(text string, sources []source, depth int) string {
	var out strings.Builder
	for depth < 16 {
		before, after, _ := strings.Cut(text, "${")
		end := closing(after)
		if end < 0 {
			break
		}
		key, value, found := strings.Cut(substitute(after[:end], sources, depth+1), ":")
		for _, s := range slices.Backward(sources) {
			if set, ok := s.Values[key]; ok {
				value = substitute(fmt.Sprint(set), sources, depth+1)
				found = true
			}
		}
		if !found {
			value = "${" + after[:end+1]
		}
		out.WriteString(before + value)
		text = after[end+1:]
	}
	return out.String() + text
}

// closing finds the brace that closes one before text.
func closing(text string) int {
	open := 1
	for i, c := range text {
		switch c {
		case '{':
			open++
		case '}':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return -1
}
