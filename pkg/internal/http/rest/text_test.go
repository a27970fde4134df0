package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

// oddTexts are those that PostgreSQL refuses, each as it is in a URL and in JSON.
var oddTexts = map[string]string{"a\x00b": `"a\u0000b"`, "a\xffb": "\"a\xffb\"", "a\xed\xa0\x80b": `"a\ud800b"`}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// oddRequests gives the URLs and bodies that put a text into each parameter and field of an operation in turn.
func (f *fixture) oddRequests(op *huma.Operation, text, quoted string) (requests [][2]string) {
	fill := func(odd string) string {
		return placeholder.ReplaceAllStringFunc(op.Path, func(name string) string {
			switch name {
			case "{" + odd + "}":
				return url.PathEscape(text)
			case "{tenant}":
				return "default"
			}
			return "preprod"
		})
	}
	for _, p := range op.Parameters {
		switch p.In {
		case "path":
			requests = append(requests, [2]string{fill(p.Name), "{}"})
		case "query":
			requests = append(requests, [2]string{fill("") + "?" + url.Values{p.Name: {text}}.Encode(), "{}"})
		}
	}
	if op.RequestBody == nil || op.RequestBody.Content["application/json"] == nil {
		return requests
	}
	schema := op.RequestBody.Content["application/json"].Schema
	if schema != nil && schema.Ref != "" {
		schema = f.api.OpenAPI().Components.Schemas.SchemaFromRef(schema.Ref)
	}
	if schema == nil {
		return requests
	}
	for field := range schema.Properties {
		for _, form := range []string{`%s`, `[%s]`, `{"tag": %s}`, `{%s: "a"}`} {
			body := fmt.Sprintf(`{%q: `+form, field, quoted)
			if schema.Properties["environments"] != nil && field != "environments" {
				body += `, "environments": ["preprod"]`
			}
			requests = append(requests, [2]string{fill(""), body + "}"})
		}
	}
	return requests
}

func TestNoTextInARequestFailsTheServer(t *testing.T) {
	f := newFixture(t)
	stack := strings.Replace(shop, "spec:\n", "spec:\n  parameters: {tag: {default: a}}\n", 1)
	f.must(200, "POST /api/v1/apply", stack+"---\n"+preprod)
	accepted := 0
	for _, item := range f.api.OpenAPI().Paths {
		// A deletion would leave the other routes nothing to work on.
		for _, op := range []*huma.Operation{item.Get, item.Put, item.Post} {
			if op == nil || strings.HasSuffix(op.Path, "/refresh") {
				continue
			}
			for text, quoted := range oddTexts {
				for _, r := range f.oddRequests(op, text, quoted) {
					switch reply := f.as(token, op.Method+" "+r[0], r[1]); reply.Code {
					case http.StatusInternalServerError:
						t.Errorf("%s %s with %q fails the server", op.Method, r[0], r[1])
					case http.StatusOK:
						accepted++
					}
				}
			}
		}
	}
	if accepted == 0 {
		t.Error("no request got as far as the database")
	}
	f.must(200, "GET /api/v1/tenants/default/environments", "")
	f.must(200, "GET "+preprodPath+"/status", "")
}
