package bench_test

import (
	"fmt"
	"slices"
	"strings"
)

// speedCell is one figure of a table.
type speedCell struct {
	speedCase
	phase string
}

type speedResults map[speedCell][]speedLap

// speedGoal bounds the ratio of two sides' medians.
type speedGoal struct {
	title       string
	over, under *speedSide
	figure      func(speedLap) float64
	bound       string
	met         func(ratio float64) bool
}

func lapSeconds(l speedLap) float64  { return l.took.Seconds() }
func lapRequests(l speedLap) float64 { return float64(l.requests) }
func lapEarly(l speedLap) float64    { return float64(l.early) }

var speedGoals = []speedGoal{
	{"default `dependsOn` ÷ stackbridge", sideStock, sideDirect, lapSeconds, "at least 4", func(r float64) bool { return r >= 4 }},
	{"1 s `dependsOn` ÷ stackbridge", sideTuned, sideDirect, lapSeconds, "at least 1", func(r float64) bool { return r >= 1 }},
	{"the same, in API requests", sideTuned, sideDirect, lapRequests, "over 1", func(r float64) bool { return r > 1 }},
	{"Flux Operator ÷ stackbridge", sideOperator, sideDirect, lapSeconds, "at least 1.5", func(r float64) bool { return r >= 1.5 }},
	{"stackbridge ÷ five single releases", sideDirect, sideSingles, lapSeconds, "at most 1.10", func(r float64) bool { return r <= 1.1 }},
	{"through Git ÷ direct", sideGit, sideDirect, lapSeconds, "at most 1.2", func(r float64) bool { return r <= 1.2 }},
}

// tables gives the figures as Markdown. It leaves out the rows of sides that did not run.
func (r speedResults) tables() string {
	var text strings.Builder
	for _, wait := range speedWaits {
		var ratios []string
		for _, goal := range speedGoals {
			ratios = append(ratios, speedRow(goal.title+": "+goal.bound, func(shape, phase string) string {
				return goal.judge(
					r[speedCell{speedCase{goal.over, shape, wait}, phase}],
					r[speedCell{speedCase{goal.under, shape, wait}, phase}],
				)
			}))
		}
		tables := speedTable("Seconds: median (min–max)", r.spreads(wait, "%.1f (%.1f–%.1f)", lapSeconds)) +
			speedTable("Ratio of medians: goal", ratios) +
			speedTable("API requests", r.spreads(wait, "%.0f (%.0f–%.0f)", lapRequests)) +
			speedTable("Released out of order", r.spreads(wait, "%.0f (%.0f–%.0f)", lapEarly))
		if tables != "" {
			fmt.Fprintf(&text, "\n### With Helm's %s wait\n%s", wait, tables)
		}
	}
	return text.String()
}

func (r speedResults) spreads(wait, format string, figure func(speedLap) float64) (rows []string) {
	for _, side := range speedSides {
		rows = append(rows, speedRow(side.title, func(shape, phase string) string {
			laps := r[speedCell{speedCase{side, shape, wait}, phase}]
			if len(laps) == 0 {
				return ""
			}
			median, least, most := lapSpread(laps, figure)
			return fmt.Sprintf(format, median, least, most)
		}))
	}
	return rows
}

func (g speedGoal) judge(over, under []speedLap) string {
	if len(over) == 0 || len(under) == 0 {
		return ""
	}
	a, _, _ := lapSpread(over, g.figure)
	b, _, _ := lapSpread(under, g.figure)
	if g.met(a / b) {
		return fmt.Sprintf("%.2f", a/b)
	}
	return fmt.Sprintf("%.2f, missed", a/b)
}

func lapSpread(laps []speedLap, figure func(speedLap) float64) (median, least, most float64) {
	var values []float64
	for _, lap := range laps {
		values = append(values, figure(lap))
	}
	slices.Sort(values)
	last := len(values) - 1
	return (values[last/2] + values[(last+1)/2]) / 2, values[0], values[last]
}

// speedRow has a cell for each shape and phase, and is empty if they all are.
func speedRow(title string, cell func(shape, phase string) string) string {
	var cells []string
	for _, shape := range speedShapes {
		for _, phase := range speedPhases {
			cells = append(cells, cell(shape, phase))
		}
	}
	if strings.Join(cells, "") == "" {
		return ""
	}
	return "| " + title + " | " + strings.Join(cells, " | ") + " |\n"
}

// speedTable is empty if all its rows are.
func speedTable(title string, rows []string) string {
	body := strings.Join(rows, "")
	if body == "" {
		return ""
	}
	head := speedRow(title, func(shape, phase string) string { return shape + ", " + phase })
	return "\n" + head + speedRow("---", func(_, _ string) string { return "---" }) + body
}
