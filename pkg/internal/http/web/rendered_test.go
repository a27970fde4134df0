package web

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestRenderedChangesAreShownAsText(t *testing.T) {
	change := func(environment, value string) v1alpha1.RenderedChange {
		return v1alpha1.RenderedChange{
			Component: "api", Action: v1alpha1.ActionUpdate, From: "1.0", To: "2.0", Record: &v1alpha1.TrackRecord{},
			Environments: []v1alpha1.EnvironmentRef{{Name: environment}},
			Notes:        []v1alpha1.Note{{Reason: v1alpha1.NoteRefused, Object: "Job/j", Message: "<script>"}},
			Objects: []v1alpha1.RenderedObject{{
				Object: v1alpha1.Object{Kind: "ConfigMap", Name: "c"}, Action: v1alpha1.ActionUpdate,
				Fields: []v1alpha1.RenderedField{{Path: "data.a", To: v1alpha1.Value(value)}},
			}},
		}
	}
	var page strings.Builder
	changes := []v1alpha1.RenderedChange{change("dev", `"<b>"`), change("prod", "2")}
	if err := templates()["templates/form.html"].ExecuteTemplate(&page, "rendered", changes); err != nil {
		t.Fatal(err)
	}
	for _, once := range []string{
		"api in dev:", "But in prod:", "2.0 has run nowhere yet.", `<li class="bad">`, "Job/j: the API server refuses it: &lt;script&gt;",
		"data.a: &#34;&lt;b&gt;&#34;", "data.a: 2<", "rendered.css",
	} {
		if strings.Count(page.String(), once) != 1 {
			t.Errorf("%q is not there once:\n%s", once, &page)
		}
	}
}
