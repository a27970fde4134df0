package cli

import (
	"maps"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func TestCapsTakeANumberAndExceptions(t *testing.T) {
	sh := serverShell(t)
	if got := sh.settings("--max-environments 20,pay=50,ops=0").Caps; !maps.Equal(got, service.Caps{"*": 20, "pay": 50, "ops": 0}) {
		t.Errorf("got %v", got)
	}
	sh.env["STACKBRIDGE_TENANTS"] = "pay"
	for _, bad := range []string{"-1", "many", "pay=", "=3", "Pay=3", "1,2", "pay=1,pay=2", "5,", "pya=3"} {
		sh.env["STACKBRIDGE_MAX_ENVIRONMENTS"] = bad
		sh.run(2, "serve").complains("STACKBRIDGE_MAX_ENVIRONMENTS: ")
	}
}

func TestReloadWaitTakesSecondsOrADuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"15": 15 * time.Second, "0": 0, "2m": 2 * time.Minute} {
		if got, err := parseReloadWait(text); err != nil || got != want {
			t.Errorf("%s gives %v and %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "soon", "25h", "99999999999999"} {
		if _, err := parseReloadWait(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
