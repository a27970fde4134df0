package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// mostExposures bounds the problems of one environment, each of which costs a search of its documents.
const mostExposures = 20

// checkExposures refuses a revision that would commit a secret. It names where that is written, and never the value.
func (r *reviser) checkExposures(ctx context.Context, env store.Environment, in *inputs, plan engine.Plan) error {
	if in.Cluster.Spec.Git == nil {
		return nil
	}
	documents := store.Inputs{Environment: in.Env.JSON(), Stack: in.Stack.JSON(), Cluster: in.Cluster.JSON()}
	found, err := resolve.Exposures(ctx, r.tx, env, plan, documents)
	if err != nil || len(found) == 0 {
		return err
	}
	var problems model.Problems
	for _, e := range found[:min(len(found), mostExposures)] {
		if problem := exposureProblem(env, in, e); !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	return problems
}

func exposureProblem(env store.Environment, in *inputs, e resolve.Exposure) v1alpha1.Problem {
	message := fmt.Sprintf("holds %s, which environment %s would commit to Git; %s", e.Kind, env.Name, e.Remedy())
	if problem, ok := model.ProblemAt(e.Value, e.Key(), message, &in.Env.Document, &in.Stack.Document); ok {
		return problem
	}
	// An expression has made it, or it comes from the Cluster or a lender.
	return in.Env.Problem("", "%s: %.300s: %s", e.Object, e.Field(), message)
}
