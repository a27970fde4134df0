package service

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestStoredFindingsGiveWayOnlyToBetterOnes(t *testing.T) {
	stored := []v1alpha1.Diagnosis{{Revision: 2, Reason: v1alpha1.ReasonQuota}}
	for name, c := range map[string]struct {
		live []v1alpha1.Diagnosis
		want string
	}{
		"nothing to see":          {nil, "2 Quota;"},
		"another cause now":       {[]v1alpha1.Diagnosis{{Revision: 2, Reason: v1alpha1.ReasonCrashLoop}}, "2 CrashLoop;"},
		"the evidence is gone":    {[]v1alpha1.Diagnosis{{Revision: 2, Reason: v1alpha1.ReasonUnknown}}, "2 Quota;2 Unknown;"},
		"a rollback is under way": {[]v1alpha1.Diagnosis{{Revision: 3, Reason: v1alpha1.ReasonPending}}, "2 Quota;"},
		"a rollback has left it":  {[]v1alpha1.Diagnosis{{Revision: 3, Reason: v1alpha1.ReasonQuota}}, "2 Quota;"},
		"a rollback is unwell":    {[]v1alpha1.Diagnosis{{Revision: 3, Reason: v1alpha1.ReasonCrashLoop}}, "2 Quota;3 CrashLoop;"},
	} {
		var got strings.Builder
		for _, d := range mergeFindings(v1alpha1.Explanation{Revision: 2, Findings: stored}, c.live) {
			fmt.Fprintf(&got, "%d %s;", d.Revision, d.Reason)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, &got, c.want)
		}
	}
}
