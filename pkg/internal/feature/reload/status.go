package reload

import "github.com/stackbridge/stackbridge/pkg/internal/lib/section"

// Status is what an environment remembers of its Secrets and restarts.
var Status = section.New[State]("reload")
