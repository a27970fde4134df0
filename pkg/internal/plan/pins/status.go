package pins

import (
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

var (
	// HeadsStatus says where the tracked references lead.
	HeadsStatus = section.New[[]Head]("heads")
	// AskedStatus identifies the last refresh that Flux was asked about, by its end.
	AskedStatus = section.New[time.Time]("asked")
	// RefreshedStatus identifies the last one that is done.
	RefreshedStatus = section.New[time.Time]("refreshed")
)
