package convert

import (
	"encoding/binary"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// resource has its metadata on line 3, and its spec on line 4.
func resource(namespace, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: CloudConfig\nmetadata: {name: %q, namespace: %q}\nspec: {%s}\n---\n",
		apiVersion, name, namespace, spec)
}

// converted gives the result, and what its documents mean by STACK/ENVIRONMENT/COMPONENT.
func converted(t *testing.T, namespace, text string) (Result, map[string]model.ConfigQuery) {
	t.Helper()
	result, problems := CloudConfigs(namespace, model.File{Name: "in.yaml", Data: []byte(text)})
	var files []model.File
	for _, document := range result.Documents {
		files = append(files, model.File{Data: document})
	}
	bundle, unread := model.Parse("", files...)
	environments, unresolved := bundle.Resolve(model.DefaultTimeout)
	if all := slices.Concat(problems, unread, unresolved); len(all) > 0 {
		t.Fatal(all)
	}
	queries := map[string]model.ConfigQuery{}
	for i, e := range environments {
		for _, c := range e.Components {
			if !c.Retain {
				t.Errorf("%s is not retained", c.Name)
			}
			queries[bundle.Environments[i].Stack+"/"+e.Name+"/"+c.Name] = c.SpringConfig.Query
		}
	}
	return result, queries
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDefaultsAreTheOperators(t *testing.T) {
	result, queries := converted(t, "", resource("prod", "shop", ""))
	equal(t, queries, map[string]model.ConfigQuery{"shop/prod/shop": {
		Server: "https://cloud-config-server.prod.svc:8888", Namespace: "prod",
		ConfigRef: v1alpha1.ConfigRef{Application: "shop", Profiles: "default", Label: "master", File: "deployment.yaml"},
	}})
	equal(t, result.Servers, []string{"https://cloud-config-server.prod.svc:8888"})
	if !strings.Contains(result.Warnings.Error(), "certificate must be valid for cloud-config-server.NAMESPACE.svc") {
		t.Errorf("warnings: %v", result.Warnings)
	}
}

func TestEveryFieldIsCarriedOver(t *testing.T) {
	for _, spelling := range []string{"profile: [prd, us-west], trustStore: roots", `profile: "prd, us-west", truststore: roots`} {
		_, queries := converted(t, "", resource("prod", "shop", spelling+`, server: "config.example.com:8888", insecure: true, period: 90,
  appName: cluster, label: release/1.10, appList: services, specFile: k8s/app.yaml,
  credentials: {secret: login, token: t, username: u, password: p, cert: c, key: k, rootCA: r}`))
		equal(t, queries["shop/prod/shop"], model.ConfigQuery{
			Server: "http://config.example.com:8888", Namespace: "prod",
			Insecure: true, Interval: metav1.Duration{Duration: 90 * time.Second},
			ConfigRef: v1alpha1.ConfigRef{
				Application: "cluster", Profiles: "prd,us-west", Label: "release/1.10", AppList: "services", File: "k8s/app.yaml",
			},
			SecretRef: "login", TrustStore: "roots",
			Keys: v1alpha1.SpringKeys{Token: "t", Username: "u", Password: "p", Cert: "c", Key: "k", CA: "r"},
		})
	}
}

func TestOnlyABareServiceIsQualified(t *testing.T) {
	for server, want := range map[string]string{
		"config":                     "https://config.prod.svc",
		"https://Config:8443/config": "https://config.prod.svc:8443/config",
		"config.tools:8888":          "https://config.tools:8888",
		"[2001:db8::1]:8888":         "https://[2001:db8::1]:8888",
	} {
		result, _ := converted(t, "", resource("prod", "shop", fmt.Sprintf("server: %q", server)))
		equal(t, result.Servers, []string{want})
	}
}

func TestEachNamespaceIsOneEnvironment(t *testing.T) {
	long := strings.Repeat("x", 62)
	_, queries := converted(t, "given",
		resource("dev", "shop", "appList: apps")+resource("prod", "shop", "")+resource("", "shop", "appName: other")+
			resource("both", "web", "")+resource("both", "api", "")+resource("clash", "api.web", "")+
			resource("long", long+".a", "")+resource("long", long+".b", ""))
	got := map[string]string{}
	for key, q := range queries {
		got[key] = strings.TrimSpace(q.Namespace + " " + q.Application + " " + q.AppList)
	}
	equal(t, got, map[string]string{
		"shop/dev/shop": "dev shop apps", "shop/prod/shop": "prod shop", "shop/given/shop": "given other",
		"api-web/both/api": "both api", "api-web/both/web": "both web", "api-web-2/clash/api-web": "clash api.web",
		long + "/long/" + long: "long " + long + ".a", long + "/long/" + long[:61] + "-2": "long " + long + ".b",
	})
}

func TestAMissingNamespaceAndOtherKindsAreReported(t *testing.T) {
	result, queries := converted(t, "",
		resource("", "shop", "insecure: true")+"kind: Secret\nmetadata: {name: login}\nstringData: {pin: 007}\n")
	equal(t, queries["shop/shop/shop"].Namespace, "shop")
	equal(t, len(result.Warnings), 2)
	for _, want := range []string{"in.yaml:6:1: Secret/login: is no CloudConfig", "pass --target-namespace"} {
		if !strings.Contains(result.Warnings.Error(), want) {
			t.Errorf("%v lacks %q", result.Warnings, want)
		}
	}
}

func TestHowTheInputIsSavedMakesNoDifference(t *testing.T) {
	data, err := os.ReadFile("testdata/stages.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	want, _ := converted(t, "", text)

	windows := "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
	documents := strings.Split(text, "---\n")
	list := []string{"apiVersion: v1\nkind: List\nitems:"}
	for _, document := range slices.Backward(documents) {
		live := strings.Replace(document, "metadata:\n", "status: {}\nmetadata:\n  uid: abc\n  generation: 3\n", 1)
		list = append(list, strings.ReplaceAll(live, "\n", "\n  "))
	}
	for _, variant := range []string{windows, string(wide), strings.Join(list, "\n- ")} {
		got, _ := converted(t, "", variant)
		equal(t, got.Documents, want.Documents)
	}
}

func TestBadInputIsNamedWhereItStands(t *testing.T) {
	shop := func(spec string) string { return resource("prod", "shop", spec) }
	for _, c := range []struct{ text, at, want string }{
		{shop("profiles: [dev]"), "4", `spec.profiles: unknown field; did you mean "profile"`},
		{shop("profile: [1.10]"), "4", "spec.profile: expected a name"},
		{shop("profile: [a/b]"), "4", "spec.profile: "},
		{shop("label: 1.10"), "4", `write "1.10"`},
		{shop("period: 10s"), "4", "spec.period: expected a whole number"},
		{shop("period: -1"), "4", "spec.period: is negative"},
		{shop("period: 99999999999999"), "4", "spec.period: "},
		{shop("trustStore: a, truststore: b"), "4", "spec.truststore: differs"},
		{shop("truststore: A_B"), "4", "spec.truststore: "},
		{shop("credentials: {token: t}"), "4", "spec.credentials: names keys, but no Secret"},
		{shop("credentials: {secret: s, rootCA: a/b}"), "4", "spec.credentials.rootCA: "},
		{shop("specFile: ../x"), "4", "spec.specFile: "},
		{shop(`appName: "${{ env.name }}"`), "4", "spec.appName: "},
		{shop(`server: "http://config"`), "4", "spec.server: is plain HTTP"},
		{shop(`server: "https://me:hunter2@config"`), "4", "spec.server: "},
		{shop("") + shop(""), "8", "is given twice in the namespace prod, first at in.yaml:3"},
		{resource("default", "shop", ""), "3", "metadata.namespace: the namespace default is reserved"},
		{resource("a--b", "shop", ""), "3", "metadata.namespace: the namespace a--b belongs to the tenant a"},
		{resource("prod", "Shop", ""), "3", "metadata.name: "},
		{strings.Replace(shop(""), "v1alpha1", "v2", 1), "1", "apiVersion: "},
		{strings.Replace(shop(""), "CloudConfig", "CloudConfg", 1), "2", `did you mean "CloudConfig"`},
		{"kind: Deployment", "1", "the input holds no CloudConfig"},
		{"words", "1", "expected a map"},
		{"a:\n\tb: c", "2", "not valid YAML"},
	} {
		result, problems := CloudConfigs("", model.File{Name: "in.yaml", Data: []byte(c.text)})
		got := problems.Error()
		if !strings.HasPrefix(got, "in.yaml:"+c.at+":") || !strings.Contains(got, c.want) ||
			strings.Contains(got, "hunter2") || result.Documents != nil {
			t.Errorf("%s\ngives %q, want %q on line %s", c.text, got, c.want, c.at)
		}
	}
}
