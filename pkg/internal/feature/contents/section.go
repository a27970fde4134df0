package contents

import "github.com/stackbridge/stackbridge/pkg/internal/lib/section"

var (
	// KeepsStatus lists the objects that are kept from deletion while releases change.
	KeepsStatus = section.New[Keeps]("keeps")
	// UnprotectedStatus says why the cluster does not let the volume claims be seen or protected.
	UnprotectedStatus = section.New[string]("unprotected")
)
