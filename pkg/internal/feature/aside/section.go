package aside

import "github.com/stackbridge/stackbridge/pkg/internal/lib/section"

// Stored is what the last rollback has noted.
var Stored = section.New[State]("setAside")
