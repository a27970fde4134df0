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
	"github.com/stackbridge/stackbridge/pkg/internal/controller/retention"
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

func retentionFlags(flags *pflag.FlagSet, policy *retention.Policy) {
	*policy = retention.Policy{Revisions: 50, EventDays: 90}
	flags.Var((*keepLimit)(&policy.Revisions), "keep-revisions", "how many revisions an environment keeps, beside those that it still needs; 0 keeps all")
	flags.Var((*keepLimit)(&policy.EventDays), "keep-event-days", "for how many days events and the histories of deleted environments are kept; 0 keeps all")
}

// keepLimit is a flag that takes a count. Its bound keeps a number of days within PostgreSQL's calendar.
type keepLimit int

func (l *keepLimit) String() string { return strconv.Itoa(int(*l)) }
func (*keepLimit) Type() string     { return "number" }

func (l *keepLimit) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > 100_000 {
		return errors.New("must be a whole number up to 100000, or 0 to keep all")
	}
	*l = keepLimit(n)
	return nil
}

const reloadVariable = "OPERATOR_SILO_UPDATE_WAITSECONDSBEFORERELOAD"

func reloadFlag(flags *pflag.FlagSet, wait *time.Duration) {
	*wait = 15 * time.Second
	flags.Var((*reloadWait)(wait), "reload-wait",
		"the time from the last change of a secret to the restart of its users; a bare number is seconds (also $"+reloadVariable+")")
}

// reloadWait is a flag that takes a duration or a number of seconds.
type reloadWait time.Duration

func (w *reloadWait) String() string { return time.Duration(*w).String() }
func (*reloadWait) Type() string     { return "duration" }

func (w *reloadWait) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > 24*time.Hour {
		return errors.New("must be a number of seconds, or a duration such as 2m, from 0 to 24h")
	}
	*w = reloadWait(d)
	return nil
}
