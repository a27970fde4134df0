package cli

import (
	"strings"
	"testing"
)

func withParameter(t *testing.T) *shell {
	sh := connected(t)
	sh.run(0, "apply -f -", strings.Replace(both, "spec:\n", "spec:\n  parameters: {tag: {type: string, default: one}}\n", 1))
	return sh
}

func TestSetValuesAreShownWithTheDocument(t *testing.T) {
	sh := withParameter(t)
	sh.run(2, "set preprod tag").complains("argument 2 is not PARAMETER=VALUE")
	sh.run(2, "set preprod tag=1 tag=2").complains("given twice")
	sh.run(0, "set preprod tag=2 --dry-run").mentions("nothing was stored")
	sh.run(0, "set preprod tag=a=b\x1b[2J").mentions("revision 2 requested")

	sh.run(0, "status preprod").mentions(`parameters.tag  "a=b\u001b[2J"  set   admin`)
	printed := sh.run(0, "get environment preprod").mentions(`# overridden by set: spec.parameters.tag: "a=b`)
	sh.run(0, "apply -f -", printed.stdout).mentions("unchanged", "still at revision 2")
	sh.run(0, "unset preprod tag").mentions("revision 3 requested")
	sh.run(0, "get environment preprod").hides("#")
}

func TestResumeAsksOnATerminal(t *testing.T) {
	sh := withParameter(t)
	sh.run(2, "suspend").complains("either the names of environments or a selector")
	sh.run(0, "suspend preprod --reason freeze").prints("preprod: suspended")
	sh.run(1, "set preprod tag=2 --wait").mentions("the change is stored and waits").complains("stackbridge resume preprod")
	sh.run(1, "wait preprod").complains("suspended by admin (freeze)")

	sh.screen = size{80, 24}
	sh.run(1, "resume preprod", "n\n").mentions("\x1b[32m  + api added").complains("nothing was changed")
	sh.run(0, "resume preprod", "y\n").mentions("revision 2 requested")
}

func TestAnEmptyLimitIsRefused(t *testing.T) {
	sh := withParameter(t)
	sh.run(2, "token create ci --parameter=").complains("take names")
	sh.env["STACKBRIDGE_TOKEN"] = sh.run(0, "token create ci --parameter tag").stdout
	sh.run(0, "whoami").mentions("limited to setting tag in any environment")
}
