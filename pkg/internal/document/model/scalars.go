package model

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// CheckName says what keeps name from naming a tenant, a document or a part of a Stack.
func CheckName(name string) error {
	if strings.Contains(name, tenantSeparator) {
		return fault.New("%q holds %q, which separates a tenant from a name", clip(name), tenantSeparator).Fix("use single dashes")
	}
	return checkLabel(name)
}

// ParseDuration reads a positive duration such as "90s" or "1h30m". A bare number is minutes.
func ParseDuration(s string) (time.Duration, error) {
	withUnit := s
	if decimal.MatchString(s) {
		withUnit += "m"
	}
	d, err := time.ParseDuration(withUnit)
	switch {
	case err != nil:
		return 0, fault.New("%q is not a duration", clip(s)).Fix("write minutes, or a number with s, m or h, such as 90s or 1h30m")
	case d < time.Millisecond:
		return 0, fault.New("%q is too short", clip(s)).Fix("a duration must be at least 1ms")
	}
	return d, nil
}

func checkFluxDuration(s string) error {
	if decimal.MatchString(s) {
		return fault.New("%q needs a unit", clip(s)).Fix("add s, m or h")
	}
	_, err := ParseDuration(s)
	return err
}

var (
	checkLabel = matches(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`, "a name of up to 63 lowercase letters, digits and inner dashes")
	// CheckParameterName refuses what cannot be the name of a parameter.
	CheckParameterName = matches(`^[A-Za-z_][\w-]{0,62}$`, "a name of up to 63 letters, digits, _ and -, that starts with a letter")
	checkRoleName      = matches(`^[A-Za-z0-9][\w.:-]{0,252}$`, "the name of a ClusterRole")
	checkTag           = matches(`^\w[\w.-]{0,127}$`, "a tag of up to 128 letters, digits, _, . and -")
	checkDigest        = matches(`^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`, "a digest such as sha256: and 64 hex digits")

	checkObjectName    = satisfies(validation.IsDNS1123Subdomain, "a Kubernetes name of lowercase letters, digits, dots and dashes")
	checkQualifiedName = satisfies(validation.IsQualifiedName,
		"a key such as team or example.com/team, with up to 63 characters after the slash")
	checkLabelValue = satisfies(validation.IsValidLabelValue, "a label value of up to 63 letters, digits and inner _, . and -")
)

func matches(pattern, what string) func(string) error {
	return accepts(regexp.MustCompile(pattern).MatchString, what)
}

func satisfies(faults func(string) []string, what string) func(string) error {
	return accepts(func(s string) bool { return len(faults(s)) == 0 }, what)
}

// accepts makes a check of a predicate. what is worded to follow "is not".
func accepts(valid func(string) bool, what string) func(string) error {
	return func(s string) error {
		if valid(s) {
			return nil
		}
		return fmt.Errorf("%q is not %s", clip(s), what)
	}
}

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(s string) error { _, err := parse(s); return err }
}

func oneOf[S ~string](values ...S) func(string) error {
	known := make([]string, len(values))
	for i, value := range values {
		known[i] = string(value)
	}
	return func(s string) error {
		if slices.Contains(known, s) {
			return nil
		}
		return fault.New("unknown value %q", clip(s)).Fix("%s", choices(s, known))
	}
}

func between(least, most int) func(string) error {
	return func(s string) error {
		if n, err := strconv.Atoi(s); err != nil || n < least || n > most {
			return fmt.Errorf("%s is not between %d and %d", clip(s), least, most)
		}
		return nil
	}
}

func checkStackVersion(s string) error {
	if version, err := strconv.ParseInt(s, 10, 32); err != nil || version < 1 {
		return fault.New("versions count from 1").Fix("leave this out to follow the newest")
	}
	return nil
}

// orAll also lets * pass, which stands for all.
func orAll(check func(string) error) func(string) error {
	return func(s string) error {
		if s == "*" {
			return nil
		}
		return check(s)
	}
}

func checkReleaseName(s string) error {
	const most = 53
	if len(s) > most {
		return fault.New("a Helm release's name has at most %d characters", most).Fix("shorten it")
	}
	return checkObjectName(s)
}

// hugeExponent finds the quantities that would take minutes to parse.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func isQuantity(s string) bool {
	if len(s) > 40 || hugeExponent.MatchString(s) {
		return false
	}
	quantity, err := resource.ParseQuantity(s)
	return err == nil && quantity.Sign() >= 0
}

// checkForeignKey accepts the key of a label or annotation that is not one of ours.
func checkForeignKey(key string) error {
	if prefix, _, ok := strings.Cut(key, "/"); ok && strings.HasSuffix("."+prefix, ".stackbridge.dev") {
		return fault.New("keys under stackbridge.dev are stackbridge's own").Fix("use another prefix")
	}
	return checkQualifiedName(key)
}

func checkNamespaceKey(key string) error {
	switch key {
	case "app.kubernetes.io/managed-by", "kubernetes.io/metadata.name",
		"kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/substitute":
		return fault.New("this key is set for every namespace").Fix("remove it")
	}
	return checkForeignKey(key)
}
