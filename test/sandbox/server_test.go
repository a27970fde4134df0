package sandbox_test

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// TestMain lets the test binary play "stackbridge serve --listen ADDRESS".
func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	if len(os.Args) > 4 {
		log.Fatal("unknown flag ", os.Args[4])
	}
	log.Print("schema ", os.Getenv("STACKBRIDGE_DATABASE_SCHEMA"))
	log.Fatal(http.ListenAndServe(os.Args[3], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

func TestServer(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	t.Setenv("STACKBRIDGE_BINARY", self)
	ctx := t.Context()
	box, err := sandbox.Start(ctx, sandbox.Options{DatabaseOnly: true})
	check(t, err)
	t.Cleanup(func() { check(t, box.Stop()) })
	first, err := box.StartServer(ctx, sandbox.ServerOptions{})
	check(t, err)

	t.Run("starts again after a kill", func(t *testing.T) {
		first.Kill()
		equal(t, fmt.Sprint(first.PID()), "0")
		check(t, first.Start(ctx))
		output, err := os.ReadFile(first.Log)
		check(t, err)
		equal(t, fmt.Sprint(strings.Count(string(output), "schema "+first.Schema)), "2")
	})
	t.Run("shares no schema or address", func(t *testing.T) {
		second, err := box.StartServer(ctx, sandbox.ServerOptions{})
		check(t, err)
		if second.Schema == first.Schema || second.URL == first.URL {
			t.Errorf("got %+v and %+v", first, second)
		}
	})
	t.Run("shows its log when it does not start", func(t *testing.T) {
		_, err := box.StartServer(ctx, sandbox.ServerOptions{Args: []string{"--wrong"}})
		if err == nil || !strings.Contains(err.Error(), "unknown flag --wrong") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("ends with the sandbox", func(t *testing.T) {
		check(t, box.Stop())
		equal(t, fmt.Sprint(first.PID()), "0")
		if _, err := os.Stat(box.Dir); err == nil {
			t.Errorf("%s is still there", box.Dir)
		}
	})
}
