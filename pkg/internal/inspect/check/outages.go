package check

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Outage says why one of Flux's controllers does no work, and what to do about it.
type Outage struct{ Message, Remedy string }

// Outages finds Flux's controllers that are installed and do no work, by name.
func Outages(ctx context.Context, live client.Reader) (map[string]Outage, error) {
	var list appsv1.DeploymentList
	if err := live.List(ctx, &list, client.MatchingLabels{labelPartOf: "flux"}); err != nil {
		return nil, err
	}
	outages := map[string]Outage{}
	for _, p := range programs {
		if c, ok := p.among(list.Items, ""); ok && !c.runs() {
			judged := c.judge()
			outages[p.name] = Outage{judged.Message, judged.Remedy}
		}
	}
	return outages, nil
}
