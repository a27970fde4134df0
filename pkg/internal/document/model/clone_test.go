package model

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// A pipeline finds its preview by this name, also after an upgrade.
func TestTheNameOfABranchNeverChanges(t *testing.T) {
	for _, c := range []struct{ prefix, branch, want string }{
		{"", "feature/JIRA-12_Login", "feature-jira-12-login-okdxlbcv"},
		{"", "prod", "prod-m5kk7frs"},
		{"", "kube", "b-kube-pk43hgqv"},
		{"", "///", "b-omwe5fyr"},
		{"pr", "Größe/café", "pr-gro-e-cafe-b5mybof5"},
	} {
		if got, err := NameFrom("default", c.prefix, c.branch); err != nil || got != c.want {
			t.Errorf("%q gives %q (%v), want %q", c.branch, got, err, c.want)
		}
	}
}

func TestEveryBranchHasAValidNameOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"kube", "openshift", "default", "a", "A", "7", "-", "/",
		"_", ".", " ", "é", "日本", "\xff", "\x00", strings.Repeat("long", 20)}
	branches := map[string]string{}
	for range 5000 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		branch, tenant, prefix := text.String(), strings.Repeat("t", 1+random.IntN(50)), []string{"", "pr"}[random.IntN(2)]
		name, err := NameFrom(tenant, prefix, branch)
		if err != nil || CheckName(name) != nil || reserved(name) ||
			len(name) > maxBranchName || checkLabel(tenant+tenantSeparator+name) != nil {
			t.Fatalf("%q gives %q in tenant %s: %v", branch, name, tenant, err)
		}
		if other, taken := branches[name]; taken && other != branch {
			t.Fatalf("%q and %q both give %s", branch, other, name)
		}
		branches[name] = branch
	}
}

func TestANameThatCannotBeMadeIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"default", "", ""}, {"default", "kube", "x"}, {"default", "PR", "x"},
		{"default", strings.Repeat("p", 32), "x"}, {strings.Repeat("t", 60), "", "x"},
	} {
		if name, err := NameFrom(c[0], c[1], c[2]); err == nil {
			t.Errorf("%q gives %s", c, name)
		}
	}
}
