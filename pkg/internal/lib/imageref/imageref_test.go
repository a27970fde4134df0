package imageref_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
)

func TestASearchNamesWholeParts(t *testing.T) {
	for _, c := range []struct{ image, version, matches, misses string }{
		{
			"host:5000/acme/api:1.4", "1.4", "api acme/api host:5000/acme/api api:1.4 host:5000/acme/api:1.4",
			"pi acme api:1 api:latest other/api 1.4 @ sha256:0 api@sha256:0",
		},
		{"nginx", "latest", "nginx nginx:latest library/nginx docker.io/nginx docker.io/library/nginx", "ghcr.io/nginx nginx:1"},
		{
			"acme/api:2@sha256:0123456789ab", "2@0123456",
			"api:2 sha256:0123 @sha256:0123456789ab api@sha256:0123 0123456 docker.io/acme/api",
			"sha256:1 web@sha256:0123 api:3@sha256:0123 012",
		},
	} {
		r := imageref.Parse(c.image)
		if r.Version() != c.version {
			t.Errorf("the version of %s is %s", c.image, r.Version())
		}
		for want, searches := range map[bool]string{true: c.matches, false: c.misses} {
			for search := range strings.FieldsSeq(searches) {
				if r.Matches(search) != want {
					t.Errorf("%s matches %s: %t", search, c.image, !want)
				}
			}
		}
	}
}
