package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// pageLines is how many last lines of each container the page shows.
const pageLines = 200

// component is what a component's pages have at their top.
type component struct {
	environment
	Part part
}

func readComponent(ctx context.Context, v *visit) (component, error) {
	e, err := readEnvironment(ctx, v, "")
	if err != nil {
		return component{}, err
	}
	name := v.request.PathValue("component")
	i := slices.IndexFunc(e.Parts, func(p part) bool { return p.Name == name })
	if i < 0 {
		return component{}, revision.Refuse(service.ErrNotFound, "environment %s has no component %q", e.Name, name)
	}
	return component{e, e.Parts[i]}, nil
}

func (c component) ref() service.ComponentRef {
	return service.ComponentRef{Tenant: c.Tenant, Environment: c.Name, Component: c.Part.Name}
}

func componentPage(ctx context.Context, v *visit) (page, error) {
	c, err := readComponent(ctx, v)
	return c.page("component", c), err
}

type logsView struct {
	component
	v1alpha1.LogOptions
	Lines   []v1alpha1.LogEntry
	Notices []string
	Problem string
	// Command reads the same logs.
	Command string
}

// logsPage is not kept up to date, because each look asks the kubelets.
func (s *site) logsPage(ctx context.Context, v *visit) (page, error) {
	c, err := readComponent(ctx, v)
	if err != nil || !c.Deploys {
		return notDeployer(c.Tenant), err
	}
	l := logsView{component: c, Command: phrase.Command(c.Tenant, "logs", c.Name, c.Part.Name)}
	l.LogOptions = v1alpha1.LogOptions{Previous: v.field("previous") != "", Container: v.field("container"), Tail: new(pageLines)}
	err = v.Logs(ctx, c.ref(), l.LogOptions, func(e v1alpha1.LogEntry) error {
		if e.Notice == "" {
			l.Lines = append(l.Lines, e)
		} else {
			l.Notices = append(l.Notices, phrase.Clause(e.Source(), e.Notice))
		}
		return nil
	})
	p := page{Title: fmt.Sprintf("Logs of %s · %s", c.Part.Name, c.Name), Section: "fleet", template: "logs", Data: &l}
	if err != nil {
		p.Status, l.Problem = s.Explain(ctx, err)
	}
	return p, nil
}

func (s *site) restartPage(ctx context.Context, v *visit) (page, error) {
	c, err := readComponent(ctx, v)
	if err != nil || !c.Deploys {
		return notDeployer(c.Tenant), err
	}
	f := &form{
		Heading: fmt.Sprintf("Restart %s in %s", c.Part.Name, c.Name), Verb: "Restart", Back: c.Part.URL,
		Intro:  "This has Kubernetes replace its Pods, each workload by its own update strategy. It makes no revision.",
		Fields: []field{{Name: "reason", Label: "Reason", Hint: "Others see it in the events."}},
	}
	f.fill(v)
	return s.submit(ctx, v, f, c.Name, c.Stack, c.Part.URL, func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		restart, err := s.Restart(ctx, c.ref(), v1alpha1.RestartRequest{Reason: f.value("reason"), DryRun: options.DryRun})
		var done effect
		for _, w := range restart.Restarted {
			done.Notes = append(done.Notes, w.String()+" gets new Pods.")
		}
		for _, w := range restart.Skipped {
			done.Notes = append(done.Notes, fmt.Sprintf("%s is left out, because it %s.", w, w.NoRestart))
		}
		return done, err
	})
}
