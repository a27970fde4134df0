package rest

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// routes lists every operation of /openapi.json, as METHOD PATH.
func routes(f *fixture) []string {
	description := decode[struct{ Paths map[string]map[string]any }](f.t, f.must(200, "GET /openapi.json", "", "Authorization", ""))
	var routes []string
	for path, operations := range description.Paths {
		for method := range operations {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	if len(routes) == 0 {
		f.t.Fatal("no route is described")
	}
	return routes
}

func TestEveryRouteIsDocumented(t *testing.T) {
	f := newFixture(t)
	page, err := os.ReadFile("../../../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range routes(f) {
		method, path, _ := strings.Cut(strings.Replace(route, prefix, "", 1), " ")
		documented := false
		for row := range strings.Lines(string(page)) {
			documented = documented || strings.Contains(row, "`"+method+"`") && strings.Contains(row, "`"+path+"`")
		}
		if !documented {
			t.Errorf("docs/api.md lacks %s", route)
		}
	}
}

func TestRepliesFitTheirSchemas(t *testing.T) {
	f := newFixture(t)
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("openapi.json", decode[any](t, f.must(200, "GET /openapi.json", ""))); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ route, body, schema string }{
		{"POST /api/v1/apply", "kind: Pod", "ReplyError"},
		{"POST /api/v1/apply", shop + "      enabled: true\n      timeout: 5\n---\n" + preprod, "ApplyResult"},
		{"GET " + shopPath, "", "Stack"},
		{"GET " + preprodPath, "", "Environment"},
		{"GET /api/v1/clusters/local", "", "Cluster"},
		{"GET /api/v1/whoami", "", "Identity"},
		{"GET /api/v1/tenants/default/events", "", "EventPage"},
		{"GET /api/v1/tenants/default/usage", "", "Usage"},
		{"POST /api/v1/tenants/default/tokens", `{"name": "ci", "role": "viewer"}`, "CreatedToken"},
		{"GET /api/v1/check", "", "CheckReport"},
		{"GET " + preprodPath + "/status", "", "EnvironmentStatus"},
		{"GET " + preprodPath + "/revisions", "", "History"},
		{"GET /api/v1/tenants/default/environments", "", "ListEnvironmentStatus"},
	} {
		schema, err := compiler.Compile("openapi.json#/components/schemas/" + test.schema)
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(decode[any](t, f.send(test.route, bytes.NewBufferString(test.body)))); err != nil {
			t.Errorf("%s: %v", test.route, err)
		}
	}
}
