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
		"platform":               "is not GROUP=TENANT:ROLE",
		"=pay:admin":             "is not GROUP=TENANT:ROLE",
		"platform=admin":         "is not TENANT:ROLE",
		"platform=pay:owner":     `"owner" is no role`,
		"platform=PAY:admin":     `the tenant "PAY"`,
		"a=pay:admin,b=*:viewer": "separate them with semicolons",
		"a=pay:admin b=*:viewer": "separate them with semicolons",
	} {
		if err := (Groups{}).Add(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
