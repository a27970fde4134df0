package hosts

import "github.com/stackbridge/stackbridge/pkg/internal/lib/section"

// Status is where an environment was last seen to be reached.
var Status = section.New[Addresses]("addresses")
