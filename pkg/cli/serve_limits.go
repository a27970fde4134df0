package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const reloadVariable = "OPERATOR_SILO_UPDATE_WAITSECONDSBEFORERELOAD"

func (o *serveOptions) addLimitFlags(flags *pflag.FlagSet) {
	o.Caps = service.Caps{}
	flags.Var(flagValue{placeholder: "names", set: o.addTenants}, "tenants",
		"the only tenants beside default, with commas between (default: any; also $"+tenantsVariable+"_0 and so on)")
	flags.Var(flagValue{placeholder: "caps", set: o.addCaps}, "max-environments",
		"how many environments a tenant may have, with exceptions as in 20,payments=50; 0 is no cap (default: no cap)")
	flags.Var(parsed(&o.Retention.Revisions, "number", "50", parseKeepLimit), "keep-revisions",
		"how many revisions an environment keeps whatever their age, beside those that it still needs; 0 keeps all")
	flags.Var(parsed(&o.Retention.RevisionDays, "number", "90", parseKeepLimit), "keep-revision-days",
		"for how many days a further revision is kept after it was last active; 0 goes by --keep-revisions alone")
	flags.Var(parsed(&o.Retention.EventDays, "number", "90", parseKeepLimit), "keep-event-days",
		"for how many days events and the histories of deleted environments are kept; 0 keeps all")
	flags.Var(parsed(&o.ReloadWait, "duration", "15s", parseReloadWait), "reload-wait",
		"the time from the last change of a secret to the restart of its users; a bare number is seconds (also $"+reloadVariable+")")
}

// addTenants takes names in any case, with commas between.
func (o *serveOptions) addTenants(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if err := model.CheckName(name); err != nil {
			return err
		}
		if !slices.Contains(o.Tenants, name) {
			o.Tenants = append(o.Tenants, name)
		}
	}
	return nil
}

// addCaps takes NUMBER and TENANT=NUMBER, with commas between.
func (o *serveOptions) addCaps(text string) error {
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
		if _, repeated := o.Caps[tenant]; repeated {
			return fmt.Errorf("%q contradicts or repeats an earlier entry; give one number for all, and one for each exception", entry)
		}
		o.Caps[tenant] = most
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

// parseKeepLimit reads a count. Its bound keeps a number of days within PostgreSQL's calendar.
func parseKeepLimit(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > 100_000 {
		return 0, errors.New("must be a whole number up to 100000, or 0 to keep all")
	}
	return n, nil
}

// parseReloadWait reads a duration or a number of seconds.
func parseReloadWait(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > 24*time.Hour {
		return 0, errors.New("must be a number of seconds, or a duration such as 2m, from 0 to 24h")
	}
	return d, nil
}
