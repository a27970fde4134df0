package pins

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestSelectionsPickWhatEachOfThemNames(t *testing.T) {
	config := func(application, profiles, label, list string) v1alpha1.FloatingRef {
		return v1alpha1.FloatingRef{Config: v1alpha1.ConfigRef{Application: application, Profiles: profiles, Label: label, AppList: list}}
	}
	configs := Configs{
		"dev": {config("shop", "dev", "feature/x", "services"), config("tools", "ops", "", "")},
		"eu":  {config("shop", "prd,europe", "main", "services")},
		"prd": {config("shop", "live", "main", "services")},
	}
	names := strings.Fields
	for _, test := range []struct {
		selections Selections
		want       string
	}{
		{nil, "dev:shop[] dev:tools[] eu:shop[] prd:shop[]"},
		{Selections{{Env: names("dev")}}, "dev:shop[] dev:tools[]"},
		{Selections{{Env: names("ops")}}, "dev:tools[]"},
		{Selections{{Env: names("prd")}}, "eu:shop[] prd:shop[]"},
		{Selections{{Env: names("prd")}, {Env: names("europe dev")}}, "eu:shop[]"},
		{Selections{{Label: "feature/x"}}, "dev:shop[]"},
		{Selections{{Env: names("dev"), App: names("alpha")}}, "dev:shop[alpha]"},
		{Selections{{App: names("tools")}, {App: names("beta tools"), Env: names("dev")}}, "dev:shop[tools] dev:tools[tools]"},

		{Selections{{Env: names("dev pr")}}, `no springConfig component has the environment or profile "pr"; ` +
			`environments: dev, eu, prd; profiles: dev, europe, live, ops, prd`},
		{Selections{{Label: "master"}}, `no springConfig component has the label "master"; labels: feature/x, main`},
		{Selections{{App: names("alpha")}, {App: names("beta")}}, "no application is both among alpha and among beta"},
		{Selections{{Env: names("ops"), App: names("alpha")}},
			`no environment that matches has the application "alpha"; applications: tools`},
		{Selections{{Label: "main"}, {Label: "feature/x"}},
			"no component matches all that was named; " +
				"there are: dev (shop/dev/feature/x), dev (tools/ops), eu (shop/prd,europe/main), prd (shop/live/main)"},
	} {
		picked, err := test.selections.Pick(configs)
		var got []string
		for _, env := range slices.Sorted(maps.Keys(picked)) {
			for _, scope := range picked[env] {
				got = append(got, fmt.Sprintf("%s:%s%v", env, scope.Ref.Config.Application, scope.Applications))
			}
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if got := strings.Join(got, " "); got != test.want {
			t.Errorf("%+v gives\n%s, want\n%s", test.selections, got, test.want)
		}
	}
}
