package cli

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func usageTable(u v1alpha1.Usage) string {
	kind, _, _ := strings.Cut(u.By, ":")
	rows := [][]string{strings.Fields(strings.ToUpper(kind) +
		" PODS CPU-REQUESTS CPU-LIMITS MEMORY-REQUESTS MEMORY-LIMITS NO-CPU-LIMIT NO-MEMORY-LIMIT")}
	for _, g := range u.Groups {
		name := orDash(g.Value)
		switch u.By {
		case v1alpha1.UsageByEnvironment:
			name = qualified(g.Tenant, g.Environment)
		case v1alpha1.UsageByTenant:
			name = g.Tenant
		}
		row := []string{
			name, strconv.Itoa(g.Pods),
			withQuota(g.CPU.Requests, g.CPU.RequestsQuota, decimal), withQuota(g.CPU.Limits, g.CPU.LimitsQuota, decimal),
			withQuota(g.Memory.Requests, g.Memory.RequestsQuota, binarySize), withQuota(g.Memory.Limits, g.Memory.LimitsQuota, binarySize),
			strconv.Itoa(g.CPU.ContainersWithoutLimit), strconv.Itoa(g.Memory.ContainersWithoutLimit),
		}
		if g.Incomplete {
			for i := 1; i < len(row); i++ {
				row[i] = ">=" + row[i]
			}
		}
		rows = append(rows, row)
	}
	return table(rows...)
}

func withQuota(amount float64, quota *float64, show func(float64) string) string {
	if quota == nil {
		return show(amount)
	}
	return show(amount) + "/" + show(*quota)
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// binarySize gives bytes in Kubernetes' units, to two decimals.
func binarySize(n float64) string {
	var unit string
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
		if n >= 1024 {
			n /= 1024
			unit = larger
		}
	}
	return decimal(math.Round(n*100)/100) + unit
}

// writeUsageCSV has the same columns for every grouping.
func writeUsageCSV(w io.Writer, u v1alpha1.Usage) error {
	rows := [][]string{strings.Fields(`observed_at tenant environment cluster value incomplete pods
		cpu_requests_cores cpu_requests_quota_cores cpu_limits_cores cpu_limits_quota_cores cpu_containers_without_limit
		memory_requests_bytes memory_requests_quota_bytes memory_limits_bytes memory_limits_quota_bytes memory_containers_without_limit`)}
	for _, g := range u.Groups {
		rows = append(rows, slices.Concat([]string{
			stamp(u.ObservedAt), escapeFormula(g.Tenant), escapeFormula(g.Environment), escapeFormula(g.Cluster), escapeFormula(g.Value),
			strconv.FormatBool(g.Incomplete), strconv.Itoa(g.Pods),
		}, resourceCells(g.CPU), resourceCells(g.Memory)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func resourceCells(r v1alpha1.ResourceUsage) []string {
	quota := func(n *float64) string {
		if n == nil {
			return ""
		}
		return decimal(*n)
	}
	return []string{
		decimal(r.Requests), quota(r.RequestsQuota),
		decimal(r.Limits), quota(r.LimitsQuota),
		strconv.Itoa(r.ContainersWithoutLimit),
	}
}

// escapeFormula keeps a spreadsheet from reading text as a formula, also one that splits cells at semicolons.
func escapeFormula(text string) string {
	parts := strings.Split(oneLine(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
