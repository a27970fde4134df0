package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func capsFlag(flags *pflag.FlagSet, caps *service.Caps) {
	*caps = service.Caps{}
	flags.Var(capList(*caps), "max-environments", "how many environments a tenant may have, with exceptions as in 20,payments=50; 0 is no cap (default: no cap)")
}

// capList is a flag that takes NUMBER and TENANT=NUMBER, with commas between.
type capList service.Caps

func (capList) String() string { return "" }
func (capList) Type() string   { return "caps" }

func (l capList) Set(text string) error {
	for entry := range strings.SplitSeq(text, ",") {
		entry = strings.TrimSpace(entry)
		tenant, number, named := strings.Cut(entry, "=")
		if !named {
			tenant = v1alpha1.AllTenants
			number = entry
		} else if err := model.CheckName(tenant); err != nil {
			return err
		}
		most, err := strconv.Atoi(number)
		if err != nil || most < 0 {
			return fmt.Errorf("%q must be a whole number or TENANT=NUMBER, as in 20,payments=50", entry)
		}
		if _, repeated := l[tenant]; repeated {
			return fmt.Errorf("%q contradicts or repeats an earlier entry; give one number for all, and one for each exception", entry)
		}
		l[tenant] = most
	}
	return nil
}

// checkCaps catches a misspelt tenant, which would get the cap of all others.
func (o *serveOptions) checkCaps() error {
	for _, tenant := range slices.Sorted(maps.Keys(o.Caps)) {
		if len(o.Tenants) > 0 && tenant != v1alpha1.AllTenants && tenant != v1alpha1.DefaultTenant && !slices.Contains(o.Tenants, tenant) {
			return o.from.blame(fmt.Errorf("there is no tenant %q; name one of --tenants", tenant), "max-environments")
		}
	}
	return nil
}
