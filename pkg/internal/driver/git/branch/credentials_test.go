package branch

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARemoteCannotRepeatCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.Header.Get("Authorization")
		if _, password, ok := r.BasicAuth(); ok {
			given = "Bearer " + password
		}
		http.Error(w, given+"\nis not known", http.StatusUnauthorized)
	}))
	defer server.Close()
	for _, key := range []string{"password", "bearerToken"} {
		_, err := New(server.URL+"/state", "main", "ours").Head(t.Context(), Credentials{key: []byte("hunter2\n")})
		if err == nil || !strings.HasSuffix(err.Error(), ": Bearer xxxxx is not known") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestSSHNeedsAnIdentityAndKnownHosts(t *testing.T) {
	for want, credentials := range map[string]Credentials{
		"has the key identity":    nil,
		"has the key known_hosts": {"identity": []byte("x")},
		"the Secret's identity":   {"identity": []byte("x"), "known_hosts": []byte("x")},
	} {
		_, err := New("ssh://git@git.example.com/state", "main", "ours").remote(credentials)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
