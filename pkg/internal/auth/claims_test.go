package auth

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func claimsOf(t *testing.T, text string) (c claims) {
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestClaimsBecomeGrants(t *testing.T) {
	groups := Groups{}
	if err := groups.Add("platform=*:admin; CN=Pay Team,OU=Groups = pay:deployer, search:viewer\r\n"); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ paths, claims, want string }{
		{"roles", `{"roles": ["sb:pay:viewer", "sb:pay:admin", "sb:a:viewer", 7]}`, "[a:viewer pay:admin]"},
		{"scope", `{"scope": "openid sb:*:viewer"}`, "[*:viewer]"},
		{"groups", `{"groups": "platform interns"}`, "[]"},
		{"groups", `{"groups": "CN=Pay Team,OU=Groups"}`, "[pay:deployer search:viewer]"},
		{"realm_access.roles", `{"realm_access": {"roles": ["platform"]}}`, "[*:admin]"},
		{"https://example.com/roles", `{"https://example.com/roles": ["sb:pay:viewer"]}`, "[pay:viewer]"},
		{"access.my.app.roles", `{"access": {"my": {}, "my.app": {"roles": ["sb:pay:viewer"]}}}`, "[pay:viewer]"},
		{"roles groups", `{"roles": ["sb:a:admin"], "groups": ["CN=Pay Team,OU=Groups"]}`, "[a:admin pay:deployer search:viewer]"},
		{"roles", `{"groups": ["platform"], "roles": {"sb:a:admin": true}}`, "[]"},
		{"roles", `{"roles": ["admin", "pay:admin", "sb:admin", "sb::admin", "sb:pay:owner",
			"sb:p*:admin", "x sb:*:admin", "Platform"]}`, "[]"},
	} {
		m := Mapping{RolesClaims: strings.Fields(test.paths), RolePrefix: "sb:", Groups: groups}
		if got := fmt.Sprint(m.grants(claimsOf(t, test.claims))); got != test.want {
			t.Errorf("%s gives %s, want %s", test.claims, got, test.want)
		}
	}
	if got := (Mapping{RolesClaims: []string{"roles"}}).grants(claimsOf(t, `{"roles": "*:admin"}`)); len(got) > 0 {
		t.Errorf("with no prefix, got %s", got)
	}
}

func TestClaimsAndGroupsLimitRoles(t *testing.T) {
	groups := Groups{}
	err := groups.Add("CN=Dev,OU=[a=b] = pay:deployer[stage in (dev, qa),team=a], pay:viewer; ci=pay:deployer[clones-of:develop]")
	if err != nil {
		t.Fatal(err)
	}
	for values, want := range map[string]string{
		`"CN=Dev,OU=[a=b]"`:                 "[pay:viewer pay:deployer[stage in (dev, qa),team=a]]",
		`"ci", "sb:*:approver[stage=prod]"`: "[*:approver[stage=prod] pay:deployer[clones-of:develop]]",
		`"ci", "sb:pay:deployer"`:           "[pay:deployer]",
		// None of these may pass for a role without a limit.
		`"sb:pay:deployer[]", "sb:pay:deployer[ ]", "sb:pay:deployer[stage=dev", "sb:pay:deployer[clones-of:]", "sb:pay:admin[a=b]",
			"sb:pay:deployer[a=b]c", "sb:pay:deployer[a=b][c=d]", "sb:*:deployer[clones-of:develop]"`: "[]",
	} {
		m := Mapping{RolesClaims: []string{"roles"}, RolePrefix: "sb:", Groups: groups}
		if got := fmt.Sprint(m.grants(claimsOf(t, `{"roles": [`+values+`]}`))); got != want {
			t.Errorf("%s gives %s, want %s", values, got, want)
		}
	}
}

func TestNamesComeFromClaims(t *testing.T) {
	for text, want := range map[string]string{
		`{"sub": "1", "email": "zoë@example.com"}`:                        "user:zoë@example.com",
		`{"sub": "1", "email": "a@example.com", "email_verified": false}`: "user:1",
		`{"sub": "controller"}`:                                           "user:controller",
		`{"sub": "1", "email": "token:pay/ci"}`:                           "user:token:pay/ci",
	} {
		if got, err := (Mapping{NameClaim: "email"}).name(claimsOf(t, text)); got != want {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}

func TestBadGroupsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"platform":                     "is not GROUP=TENANT:ROLE",
		"=pay:admin":                   "is not GROUP=TENANT:ROLE",
		"platform=admin":               "is not TENANT:ROLE",
		"platform=pay:owner":           `"owner" is no role`,
		"platform=PAY:admin":           `the tenant "PAY"`,
		"a=pay:admin,b=*:viewer":       "separate them with semicolons",
		"a=pay:viewer[s=d],b=*:viewer": "separate them with semicolons",
		"a=pay:viewer[stage=dev":       "close each [",
		"a=pay:admin[stage=dev]":       "cannot be limited",
		"a=pay:admin b=*:viewer":       "separate them with semicolons",
	} {
		if err := (Groups{}).Add(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
