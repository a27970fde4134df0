package why

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

var readers = map[string][]rule{
	"source": sourceRules, "artifact": artifactErrors, "release": releaseRules, "write": writeRules, "wait": waitErrors,
	"removal": removalRules, "scheduler": schedulingErrors, "claim": claimErrors, "pod": podErrors, "image": imageErrors,
	"start": startRules, "setup": setupRules, "probe": probeErrors,
}

func TestEachRuleNamesARealMessage(t *testing.T) {
	text, err := os.ReadFile("testdata/messages.txt")
	if err != nil {
		t.Fatal(err)
	}
	applied := map[*regexp.Regexp]bool{}
	for _, entry := range strings.Split(string(text), "\n## ")[1:] {
		heading, message, _ := strings.Cut(strings.TrimSpace(entry), "\n")
		reader, want, _ := strings.Cut(heading, " ")
		f := recognize(message, readers[reader])
		if got := strings.TrimSpace(string(f.reason) + ": " + f.summary); got != want {
			t.Errorf("%s\n got %s\nwant %s", message, got, want)
		}
		if f.reason != "" && f.next == "" || regexp.MustCompile(`\$\d`).MatchString(f.summary+f.next) {
			t.Errorf("%s: its next step is missing, or a group is not filled in: %+v", message, f)
		}
		if i := slices.IndexFunc(readers[reader], func(r rule) bool { return r.pattern.MatchString(message) }); i >= 0 {
			applied[readers[reader][i].pattern] = true
		}
	}
	for _, rules := range readers {
		for _, r := range rules {
			if !applied[r.pattern] {
				t.Errorf("no message in testdata/messages.txt gets to the rule %s", r.pattern)
				applied[r.pattern] = true
			}
		}
	}
}

func TestAnExcerptEndsBetweenWords(t *testing.T) {
	secret := strings.Repeat("s3cr3t", 10)
	f := recognize("execution error at (a.yaml:1:1): "+strings.Repeat("word ", longestExcerpt/5-2)+secret+" is wrong", releaseRules)
	if strings.Contains(f.summary, "s3") || !strings.HasSuffix(f.summary, "word …") {
		t.Errorf("got %s", f.summary)
	}
}

func TestNoNextStepDeletesWhatHoldsData(t *testing.T) {
	for _, kind := range []string{
		"PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition.apiextensions.k8s.io", "Cluster.postgresql.example.com",
		"Service.databases.example.com", "Secret",
	} {
		f := recognize(kind+` "data" is invalid: spec.class: Invalid value: "b": field is immutable`, releaseRules)
		if f.reason != v1alpha1.ReasonImmutable || strings.Contains(f.next, "kubectl") {
			t.Errorf("%s: got %+v", kind, f)
		}
	}
}

func TestANextStepActsInTheObjectsOwnNamespace(t *testing.T) {
	f := recognize(`Job/other/setup dry-run failed: Job.batch "setup" is invalid: spec.template: Invalid value: {}: field is immutable`,
		releaseRules)
	if !strings.Contains(f.next, "kubectl -n other delete Job setup") {
		t.Errorf("got %s", f.next)
	}
}
