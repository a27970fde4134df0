package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// fleetOfVersions has environments that run api:2, but for the first three.
func fleetOfVersions(n int) (v v1alpha1.Versions) {
	for i := range n {
		v.Environments = append(v.Environments, v1alpha1.EnvironmentVersions{
			Stack: "shop", Name: fmt.Sprint("e", i), Components: []v1alpha1.RunningComponent{{
				Name: "api", Version: "1.0.0", Phase: v1alpha1.PhaseReady,
				Images: []v1alpha1.RunningImage{{Image: "acme/api:2", Use: v1alpha1.ImageCurrent}},
			}},
		})
	}
	failed := &v.Environments[0].Components[0]
	failed.Phase = v1alpha1.PhaseFailed
	failed.Images = []v1alpha1.RunningImage{
		{Image: "acme/api:1", Use: v1alpha1.ImageOutgoing, Behind: true}, {Image: "acme/api:3", Use: v1alpha1.ImageCurrent},
	}
	v.Environments[1].Unknown = "no server had sight of cluster edge"
	v.Environments[2].Components[0].Unseen = []string{"CronJob/mail"}
	return v
}

func TestVersionsOfFewEnvironmentsAreColumnsAndOfManyAreGroups(t *testing.T) {
	for n, want := range map[int]string{3: `
COMPONENT  IMAGE         e0                       e1                  e2
api        (source)      1.0.0 (Failed)           unknown, was 1.0.0  1.0.0
api        CronJob/mail  -                        unknown             unknown
api        acme/api      1 (outgoing, behind), 3  unknown, was 2      2`, 100: `
COMPONENT  IMAGE         VERSION                  ENVIRONMENTS
api        (source)      1.0.0                    e2, e3, e4, e5 and 94 more
api        (source)      1.0.0 (Failed)           e0
api        (source)      unknown, was 1.0.0       e1
api        CronJob/mail  unknown                  e1, e2
api        acme/api      2                        e2, e3, e4, e5 and 94 more
api        acme/api      1 (outgoing, behind), 3  e0
api        acme/api      unknown, was 2           e1`} {
		if got := "\n" + versionsTable(fleetOfVersions(n)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestVersionsAsCSVHoldNoFormulaAndEveryEnvironment(t *testing.T) {
	v := fleetOfVersions(3)
	v.Environments[0].Components[0].Images[0].Image = "=1+1"
	v.Environments[1].Components = nil
	var got strings.Builder
	if err := writeVersionsCSV(&got, v); err != nil {
		t.Fatal(err)
	}
	const want = `,shop,e0,,api,1.0.0,false,Failed,false,'=1+1,Outgoing,true,,,
,shop,e0,,api,1.0.0,false,Failed,false,acme/api:3,Current,false,,,
,shop,e1,,,,false,,false,,,false,,,no server had sight of cluster edge
,shop,e2,,api,1.0.0,false,Ready,false,acme/api:2,Current,false,,,CronJob/mail
`
	if _, rows, _ := strings.Cut(got.String(), "\n"); rows != want {
		t.Errorf("got\n%s", rows)
	}
}
