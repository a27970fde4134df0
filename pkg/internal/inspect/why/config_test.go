package why

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

func TestConfigServers(t *testing.T) {
	var stories []story
	for message, reason := range map[string]string{
		`secrets "login" not found; check that secretRef names a Secret`:                     "MissingSecret",
		"the server refused access (401); check the credentials in secretRef":                "BadCredentials",
		"the Secret login has only one of cert.pem and cert.key; add the other":              "BadCredentials",
		"the server did not find deployment.yaml (404); check file":                          "MissingSource",
		"deployment.yaml: line 4: the placeholder ${tag} is unresolved; set that property":   "TemplateError",
		"deployment.yaml holds no object; to remove the application, take it off the list":   "TemplateError",
		"deployment.yaml: line 4: the server could not decrypt a value; encrypt it with the": "ConfigServer",
		"the server cannot be reached; check that it runs":                                   "ConfigServer",
	} {
		stories = append(stories, story{message, func(s *scene) {
			s.Plan.Nodes = nil
			s.plan(engine.Node{ID: api, Kind: nodekind.Config, Stage: engine.StageSource})
			s.fail("application alpha: " + message)
		}, reason})
	}
	tell(t, stories)
}
