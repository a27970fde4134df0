package harness

import (
	"io"
	"path/filepath"
	"testing"
)

// Shop publishes the sources of examples/shop, as "make demo" does. It returns
// that folder, and the environment that is described there.
func (r *Rig) Shop(tb testing.TB) (dir string, env *Env) {
	tb.Helper()
	dir, err := filepath.Abs("../../examples/shop")
	Check(tb, err)
	Check(tb, r.Publish(tb.Context(), dir, io.Discard))
	return dir, r.NamedEnv(tb, Direct, "dev")
}
