package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/retention"
)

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
