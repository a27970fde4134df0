package cli

import (
	"io"
	"net/http"
	"testing"
)

func TestLogsAsTextAndAsJSON(t *testing.T) {
	const line = `{"time":"2026-01-01T12:00:00.5Z","pod":"api-1","container":"main","text":"a\u001b[2J\u009bb"}`
	const notice = `{"pod":"api-2","container":"main","notice":"has not started"}`
	sh := serving(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, line+"\n\n"+notice+"\n")
		switch r.URL.RawQuery {
		case "":
		case "container=main&follow=true&pod=api-1&sinceSeconds=2&tail=0":
			_, _ = io.WriteString(w, `{"error":"the server is stopping"}`)
		case "previous=true":
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		default:
			t.Errorf("unexpected query %s", r.URL.RawQuery)
		}
	}))
	sh.run(0, "logs prod api").prints("[api-1/main] a�[2J�b").complains("Note: api-2/main: has not started")
	sh.run(0, "logs prod api --timestamps").prints("[api-1/main] 2026-01-01T12:00:00.500000000Z a�[2J�b")
	sh.run(0, "logs prod api -o json").prints(line, notice)
	sh.run(1, "logs prod api -f -c main --pod api-1 --since 1500ms --tail 0").complains("Error: the server is stopping")
	sh.run(1, "logs prod api -p").complains("the logs were cut off")
	sh.run(2, "logs prod api --since -1m").complains("is not a duration")
	sh.run(2, "logs prod").complains("ENVIRONMENT COMPONENT")
}
