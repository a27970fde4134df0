package cli

import (
	"strings"
	"testing"
)

func TestATokensLifeShowsInTheEvents(t *testing.T) {
	sh := connected(t)
	created := sh.run(0, "token create ci -n payments --role deployer --expires-in 90d").complains("Token ci is deployer in payments until")
	secret := strings.TrimSpace(created.stdout)
	sh.run(0, "apply -n payments -f - --token "+secret, shop)
	sh.run(2, "token list -n payments --token "+secret).complains("this needs the role admin in tenant payments")
	sh.run(0, "token create board -A -o json").mentions(`"tenant": "*"`, `"role": "viewer"`, `"secret": "sbt_`)
	sh.run(0, "token list -A").mentions("board  *         viewer    valid", "ci     payments  deployer  valid").hides(secret)

	sh.run(2, "token revoke "+secret).complains("not its secret").hides(secret)
	sh.run(0, "token revoke ci -n payments").prints("Token payments/ci revoked")
	sh.run(2, "whoami --token "+secret).complains("has been revoked")

	sh.run(0, "events -n payments").mentions("token:payments/ci  create  Stack  payments/shop  version 1", "revoke  Token").hides("board")
	sh.run(0, "events token ci -n payments --limit 1").mentions("revoke").hides("create").complains("add --before 4")
	sh.run(0, "events token ci -n payments --before 4 -o yaml").mentions("action: create").hides("revoke")
}

func TestBadUsageOfTokensAndEvents(t *testing.T) {
	sh := connected(t)
	for line, want := range map[string]string{
		"token":                             "token needs one of create, list and revoke",
		"token revok ci -n payments":        "token needs one of create, list and revoke",
		"token create ci --expires-in 30":   "such as 12h or 90d",
		"token create ci --expires-in 0d":   "such as 12h or 90d",
		"token create ci --expires-in 366d": "365 days",
		"token list -A -n payments":         "either --tenant or --all-tenants",
		"events pods":                       "put stack, environment, cluster, rollout or token",
		"events --limit 0":                  "--limit takes a number",
		"login":                             "the server names no issuer",
		"login --device --token-stdin":      "give only one of",
	} {
		sh.run(2, line).prints().complains(want)
	}
}
