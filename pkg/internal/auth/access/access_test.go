package access

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func holder(t *testing.T, grants string) Caller {
	t.Helper()
	var c Caller
	for text := range strings.FieldsSeq(grants) {
		grant, err := ParseGrant(text)
		if err != nil {
			t.Fatal(err)
		}
		c.Grants = append(c.Grants, grant)
	}
	return c
}

func TestWhichRolesIncludeWhich(t *testing.T) {
	for held, want := range map[v1alpha1.Role]string{
		"viewer": "[viewer]", "deployer": "[viewer deployer]", "approver": "[viewer approver]",
		"admin": "[viewer deployer approver admin]", "owner": "[]",
	} {
		has := slices.DeleteFunc(slices.Clone(roles), func(r v1alpha1.Role) bool { return !With("", held, "pay").Has(r, "pay") })
		if got := fmt.Sprint(has); got != want {
			t.Errorf("%s includes %s, want %s", held, got, want)
		}
	}
}

func TestHighestKeepsWhatNothingIncludes(t *testing.T) {
	for grants, want := range map[string]string{
		"pay:approver pay:viewer pay:deployer pay:approver": "[pay:deployer pay:approver]",
		"pay:approver pay:admin ads:viewer":                 "[ads:viewer pay:admin]",
	} {
		if got := fmt.Sprint(Highest(holder(t, grants).Grants)); got != want {
			t.Errorf("%s gave %s, want %s", grants, got, want)
		}
	}
	if home := holder(t, "pay:approver pay:deployer").Home(); home != "pay" {
		t.Errorf("with two roles in pay, home is %s", home)
	}
}
