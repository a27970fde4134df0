package cli

import (
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// settings reads the server's settings from the shell's variables and a command line.
func (s *shell) settings(line string) serveOptions {
	s.t.Helper()
	var o serveOptions
	cmd := new(cobra.Command)
	o.addFlags(cmd)
	if err := cmd.ParseFlags(strings.Fields(line)); err != nil {
		s.t.Fatal(err)
	}
	if err := s.console(nil, nil).fromEnvironment(cmd.Flags(), settingsOf(cmd)...); err != nil {
		s.t.Fatal(err)
	}
	return o
}

func TestAFlagWinsOverItsVariableAndThatOverItsAlias(t *testing.T) {
	sh := newShell(t)
	sh.env = map[string]string{
		"STACKBRIDGE_DATABASE_NAME": "own", "DB_NAME": "alias",
		"STACKBRIDGE_DATABASE_USER": " own\r\n", "DB_USERNAME": "alias",
		"STACKBRIDGE_DATABASE_SCHEMA": "", "DB_SCHEMA_NAME": "alias",
		"DB_PASSWORD": " as it is\n",
	}
	want := store.Config{Name: "flag", User: "own", Schema: "alias", Password: " as it is\n"}
	if got := sh.settings("--database-name flag").Database; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEmptyRolePrefixIsNotTheDefault(t *testing.T) {
	sh := newShell(t)
	sh.env = map[string]string{"STACKBRIDGE_OIDC_ROLE_PREFIX": ""}
	if got := sh.settings("").jwt.RolePrefix; got != "" {
		t.Errorf("got %q", got)
	}
}

func TestTenantsComeFromOnePlace(t *testing.T) {
	sh := newShell(t)
	are := func(line string, want ...string) {
		t.Helper()
		if got := sh.settings(line).Tenants; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	are("")
	for suffix, name := range map[string]string{"_0": "PLX", "_2": " Shop\n", "_3": "", "_4_": "ops", "_5": "plx", "_0_NAME": "other"} {
		sh.env[tenantsVariable+suffix] = name
	}
	are("", "plx", "shop", "ops")
	sh.env["STACKBRIDGE_TENANTS"] = "a, B"
	are("", "a", "b")
	are("--tenants c,d --tenants e", "c", "d", "e")
	sh.run(2, "serve --tenants=").complains(`"--tenants"`)
}

func TestSpringsLocationsOfAKey(t *testing.T) {
	for _, location := range []string{"/keys/a.pem", "file:/keys/a.pem", "file:///keys/a.pem", "file://localhost/keys/a.pem\n"} {
		if got, err := valueOf("jwt-public-key", publicKeyVariable, location); got != "/keys/a.pem" || err != nil {
			t.Errorf("%s gives %s, %v", location, got, err)
		}
	}
	for _, location := range []string{"classpath:a.pem", "https://example.com/a.pem"} {
		_, err := valueOf("jwt-public-key", publicKeyVariable, location)
		if err == nil || !strings.Contains(err.Error(), "mount the PEM file") {
			t.Errorf("%s gives %v", location, err)
		}
	}
}

func strays(environ ...string) []string {
	var log strings.Builder
	warnOfUnknownVariables(slog.New(slog.NewTextHandler(&log, nil)), environ, settingsOf(new(console).serveCommand()))
	return slices.Collect(strings.Lines(log.String()))
}

func TestIgnoredVariablesShareOneWarning(t *testing.T) {
	got := strays("SPRING_REDIS_PORT=hunter2", "PLUGINS_A=hunter2", "OPERATOR_B=hunter2")
	if len(got) != 1 || !strings.Contains(got[0], "OPERATOR_B, PLUGINS_A, SPRING_REDIS_PORT") || strings.Contains(got[0], "hunter2") {
		t.Errorf("got %q", got)
	}
}

func TestAMisspeltVariableGetsASuggestion(t *testing.T) {
	for name, want := range map[string]string{
		"STACKBRIDGE_DATABSE_URL": "did you mean STACKBRIDGE_DATABASE_URL?",
		"STACKBRIDGE_DB_PASSWORD": "did you mean STACKBRIDGE_DATABASE_PASSWORD?",
		"STACKBRIDGE_LOGLEVEL":    "did you mean STACKBRIDGE_LOG_LEVEL?",
		"STACKBRIDGE_PORT":        "--help lists the settings",
	} {
		if got := strays(name + "=hunter2"); len(got) != 1 || !strings.Contains(got[0], want) || strings.Contains(got[0], "hunter2") {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestVariablesWithAPurposeGetNoWarning(t *testing.T) {
	got := strays(strings.Fields(minutesVariable + `=5 PLUGINS_MULTITENANCY_TENANTS_12=a OPERATOR_CONDITION_NAME=a
		STACKBRIDGE_LISTEN=:80 STACKBRIDGE_SERVER=a SPRING_EMPTY= SPRINGFIELD=a
		STACKBRIDGE_PORT=tcp://10.0.0.1:80 STACKBRIDGE_PORT_80_TCP=tcp://10.0.0.1:80 STACKBRIDGE_PORT_80_TCP_ADDR=10.0.0.1
		STACKBRIDGE_SERVICE_HOST=10.0.0.1 STACKBRIDGE_SERVICE_PORT_HTTP=80 STACKBRIDGE_POSTGRESQL_SERVICE_PORT=5432
		SPRING_CONFIG_SERVICE_HOST=10.0.0.2`)...)
	if len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestTheManualListsEverySetting(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `--([a-z-]+)` \\|(.*?)\\|").FindAllStringSubmatch(string(page), -1) {
		flag, variables := row[1], row[2]
		listed = append(listed, flag)
		if !strings.Contains(variables, "`"+variableOf(flag)+"`") || !strings.Contains(variables, aliases[flag]) {
			t.Errorf("the row of --%s lacks one of its variables", flag)
		}
	}
	slices.Sort(listed)
	if diff := cmp.Diff(settingsOf(new(console).serveCommand()), listed); diff != "" {
		t.Errorf("the table in docs/configuration.md differs from the flags of serve:\n%s", diff)
	}
}
