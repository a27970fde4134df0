package artifact

import (
	"encoding/json"
	"testing"
)

// Clusters name artifacts by digest, so other bytes would break what runs. The larger one spans several of gzip's blocks.
func TestTheBytesNeverChange(t *testing.T) {
	large, _ := json.Marshal(map[string][]byte{"data": make([]byte, 100_000)})
	for want, set := range map[string]Set{
		"sha256:ad46faf76f1f84b5063fc5f78adc818c2ef27ed39eb0ed84dd01bf259bbce5d7": {
			"Service/b": []byte(`{"kind":"Service"}`), "ConfigMap/a": []byte(`{"kind":"ConfigMap"}`),
		},
		"sha256:5aa6c5430d73a55309c7a8ed265ff932b8adbe5180cfd4b9737ffebcea9dcafa": {"ConfigMap/a": large},
	} {
		if got := set.Pack().Digest; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
