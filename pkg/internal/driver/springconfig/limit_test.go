package springconfig

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig/springtest"
)

// The reply stays open, so only a reader that stops at the limit can say that it is too large.
func TestAReplyIsCutOffWhileItIsRead(t *testing.T) {
	s := newSite(t, springtest.Options{})
	s.on("beta", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(make([]byte, 2*maxReplyBytes))
		<-r.Context().Done()
	})
	if _, err := s.ask(t.Context()); err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
		t.Errorf("got %v", err)
	}
}
