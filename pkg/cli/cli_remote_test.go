package cli

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

const token = "the-secret-token"

// serving returns a shell whose server is handler.
func serving(t *testing.T, handler http.Handler) *shell {
	sh := newShell(t)
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	sh.env["STACKBRIDGE_SERVER"] = listening.URL
	sh.env["STACKBRIDGE_TOKEN"] = token + "\n"
	return sh
}

// connected returns a shell with a real server. It has no controller, so revisions stay Progressing.
func connected(t *testing.T) *shell {
	svc := service.New(storetest.Open(t), service.Options{Timeout: time.Hour})
	return serving(t, rest.New(svc, rest.Options{Token: token, Log: slog.New(slog.DiscardHandler)}))
}

func TestFromApplyToDelete(t *testing.T) {
	sh := connected(t)
	sh.run(0, "get environments").prints().complains("Tenant default has no environments.")
	sh.run(0, "get stacks -o yaml").prints("items: []")

	sh.run(0, "apply -f -", both).prints("Stack shop created (version 1)", "Environment preprod created", "preprod: revision 1 requested")
	sh.run(0, "apply -f -", both).
		prints("Stack shop unchanged (version 1)", "Environment preprod unchanged", "preprod: still at revision 1")
	sh.run(0, "retry preprod").prints("preprod: revision 2 requested")

	sh.run(0, "get envs").mentions("NAME     STACK   CLUSTER  NAMESPACE  REVISION  PHASE",
		"preprod  shop@1  local    preprod    2         Progressing")
	sh.run(0, "get stacks").mentions("shop  1        1 ")
	sh.run(0, "get clusters").mentions("local  direct")
	sh.run(0, "history preprod").mentions("2         Progressing  1              retry        admin")
	sh.run(0, "status preprod -o json").mentions(`"requestedRevision": 2`, `"phase": "Progressing"`)
	sh.run(0, "__complete status p").mentions("preprod\n")
	sh.run(0, "__complete delete stack s").mentions("shop\n")

	sh.run(2, "delete stack shop").complains("stack shop is in use")
	sh.run(0, "delete environment preprod").prints("Environment preprod is being deleted")
	sh.run(1, "wait preprod").complains("preprod is being deleted")
}

func TestWhatGetPrintsAppliesUnchanged(t *testing.T) {
	sh := connected(t)
	sh.run(0, "apply -n payments -f -", shop).prints("Stack payments/shop created (version 1)")
	for _, format := range []string{"", " -o yaml", " -o json"} {
		sh.run(0, "apply -f -", sh.run(0, "get stack shop -n payments"+format).stdout).prints("Stack payments/shop unchanged (version 1)")
	}
	sh.run(0, "apply -n payments -f -", strings.Replace(shop, "1.0.0", "2.0.0", 1)).prints("Stack payments/shop updated (version 2)")
	sh.run(0, "get stack shop -n payments --version 1").mentions("version: 1.0.0")
	sh.run(0, "delete stack shop -n payments --wait").prints("Stack payments/shop deleted")
}

func TestRefusalsExitWithTwo(t *testing.T) {
	sh := connected(t)
	sh.run(2, "apply -f -", strings.Replace(both, "values:", "valeus:", 1)).prints().complains("nothing was stored", "stdin:9:")
	for line, want := range map[string]string{
		"get stack shop":             `there is no stack "shop"`,
		"wait absent":                `there is no environment "absent"`,
		"get pods":                   `"pods" is no kind of document`,
		"get clusters --version 1":   "--version",
		"get stacks --token another": "the token is not valid; check STACKBRIDGE_TOKEN",
	} {
		sh.run(2, line).prints().complains(want).hides(token)
	}
}

func TestAServerThatHangsUpIsAFailure(t *testing.T) {
	sh := serving(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	sh.run(1, "apply -f -", both).complains("no reply from the server", "safe to apply the same documents again")
	sh.run(1, "wait preprod").complains("preprod has no verdict: no reply from the server")
}

func TestDeleteAsksOnATerminal(t *testing.T) {
	sh := connected(t)
	sh.run(0, "apply -f -", both)
	sh.screen = size{80, 24}
	sh.run(1, "delete environment preprod").complains("Uninstall and delete environment preprod? [y/N]", "nothing was deleted")
	sh.run(1, "delete claim preprod/data", "n\n").complains("Delete volume claim data of preprod", "nothing was deleted")
	sh.run(2, "delete claim data").complains("ENVIRONMENT/CLAIM")
	sh.run(2, "delete environment preprod --orphan --delete-volumes").complains("one or the other")

	sh.run(0, "suspend preprod --reason holidays")
	sh.run(2, "delete environment preprod", "y\n").complains("holidays").hides("[y/N]")
	sh.run(0, "resume preprod --yes")
	sh.run(0, "delete environment preprod", "y\n").prints("Environment preprod is being deleted")
}
