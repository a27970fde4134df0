package helmstore

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAReleaseIsCutOffWhileItIsUnpacked(t *testing.T) {
	for size, fits := range map[int]bool{1 << 20: true, maxSize: false} {
		var packed bytes.Buffer
		zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		fmt.Fprintf(zip, `{"manifest": "%s"}`, strings.Repeat("x", size))
		_ = zip.Close()
		_, err := Latest([]corev1.Secret{{Data: map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, packed.Bytes())}}})
		if (err == nil) != fits {
			t.Errorf("a manifest of %d bytes gives %v", size, err)
		}
	}
}
