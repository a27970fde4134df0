package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Status is what tests read of an environment's status. It is declared apart
// from the product's type, so that a renamed field fails them.
type Status struct {
	RequestedRevision, ActiveRevision int
	Phase, Message, Health, Warning   string
	RequestedAt, Deadline, ReadyAt    time.Time
	Components                        []Component
	Commit, Reload                    string
	Retained, URLs, HostWarnings      []string
	ObjectWarnings                    []string
	UnusedClaims                      []struct{ Name, Component, DeleteWith string }
	ExpiryHeld                        string
	Cursor                            string
	Pins                              []Pin
	Handovers                         []struct{ Component, From string }
	RootCauses                        []struct{ Reason, Summary, Next string }
	Rollback                          struct{ Phase string }
}

// Pin is what tests read of a pin.
type Pin struct{ Tag, Resolved, Digest, Available, Message string }

// Component is one entry of a Status.
type Component struct {
	Name, Phase, Message, Health string
	BlockedBy                    []string
	Contents                     struct {
		Objects, Hooks []struct{ Kind, Name string }
		Claims         []struct{ Name string }
		Images, Hosts  []string
	}
}

// Component returns the named one, or the zero value.
func (s Status) Component(name string) Component {
	for _, c := range s.Components {
		if c.Name == name {
			return c
		}
	}
	return Component{}
}

// Revision is what tests read of an environment's history.
type Revision struct {
	Number               int
	Cause, Phase, Commit string
	Deadline, FinishedAt time.Time
	PassedAt             time.Time
	Pins                 []Pin
}

// Status runs "stackbridge status".
func (e *Env) Status() (status Status) {
	e.tb.Helper()
	Check(e.tb, json.Unmarshal([]byte(e.Stackbridge("status", e.Name, "-o", "json").Exits(Done).Stdout()), &status))
	return status
}

// History lists the environment's revisions, newest first.
func (e *Env) History() []Revision {
	e.tb.Helper()
	var list struct{ Items []Revision }
	Check(e.tb, e.get(e.tb.Context(), "revisions", &list))
	return list.Items
}

// Await follows the status by long polls until it is as wanted. It rides out an absent server.
func (e *Env) Await(what string, wanted func(Status) bool) Status {
	e.tb.Helper()
	ctx, cancel := context.WithTimeout(e.tb.Context(), patience)
	defer cancel()
	var last Status
	for route := "status"; ; {
		var status Status
		switch err := e.get(ctx, route, &status); {
		case err == nil && wanted(status):
			e.note("saw %s", what)
			return status
		case err == nil:
			last = status
			route = "status?wait=30&after=" + url.QueryEscape(status.Cursor)
		default:
			select {
			case <-ctx.Done():
				e.tb.Fatalf("waiting for %s: %v; the last status was %+v", what, err, last)
			case <-time.After(200 * time.Millisecond):
			}
		}
	}
}

// AwaitPhase waits until a component is in the given phase.
func (e *Env) AwaitPhase(component, phase string) Status {
	e.tb.Helper()
	return e.Await(component+" "+phase, func(s Status) bool { return s.Component(component).Phase == phase })
}

// AwaitWarning waits until the status has a warning with the given words.
func (e *Env) AwaitWarning(words string) Status {
	e.tb.Helper()
	return e.Await("the warning "+words, func(s Status) bool { return strings.Contains(s.Warning, words) })
}

// AwaitHealth waits until the environment has the given health.
func (e *Env) AwaitHealth(health string) Status {
	e.tb.Helper()
	return e.Await("health "+health, func(s Status) bool { return s.Health == health })
}

func (e *Env) get(ctx context.Context, route string, reply any) error {
	target := e.Server.URL + "/api/v1/tenants/default/environments/" + e.Name + "/" + route
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+e.Server.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", target, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
