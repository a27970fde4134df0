package web

import (
	"cmp"
	"fmt"
	"slices"
)

// The measures of the graph, in its own units.
const (
	nodeWidth, nodeHeight = 164, 44
	columnGap, rowGap     = 56, 12
	graphMargin           = 8
	labelLength           = 16
)

// graph draws components from left to right, each after all that it depends on.
type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []edge
}

type node struct {
	part
	X, Y  int
	Label string
}

type edge struct {
	Path string
	// Open is set while the dependency is not Ready.
	Open bool
}

// graphOf needs parts in the order of release.
func graphOf(parts []part) (g graph) {
	var columns [][]part
	depth := map[string]int{}
	for _, p := range parts {
		x := 0
		for _, name := range p.DependsOn {
			if before, ok := depth[name]; ok {
				x = max(x, before+1)
			}
		}
		depth[p.Name] = x
		if x == len(columns) {
			columns = append(columns, nil)
		}
		columns[x] = append(columns[x], p)
		g.Height = max(g.Height, len(columns[x])*(nodeHeight+rowGap)-rowGap+2*graphMargin)
	}
	g.Width = len(columns)*(nodeWidth+columnGap) - columnGap + 2*graphMargin

	placed := map[string]node{}
	// Each goes near the middle of its dependencies, so that few edges cross.
	middle := func(p part) (sum float64) {
		for _, name := range p.DependsOn {
			sum += float64(placed[name].Y) / float64(len(p.DependsOn))
		}
		return sum
	}
	for x, column := range columns {
		slices.SortStableFunc(column, func(a, b part) int { return cmp.Compare(middle(a), middle(b)) })
		top := (g.Height - len(column)*(nodeHeight+rowGap) + rowGap) / 2
		for y, p := range column {
			n := node{part: p, X: graphMargin + x*(nodeWidth+columnGap), Y: top + y*(nodeHeight+rowGap), Label: p.Name}
			if len(n.Label) > labelLength {
				n.Label = n.Label[:labelLength-1] + "…"
			}
			for _, name := range p.DependsOn {
				if before, ok := placed[name]; ok {
					g.Edges = append(g.Edges, edgeOf(before, n))
				}
			}
			placed[p.Name] = n
			g.Nodes = append(g.Nodes, n)
		}
	}
	return g
}

// edgeOf keeps an edge that passes columns in the gap above its start, where it crosses no node of its own row.
func edgeOf(from, to node) edge {
	x1, y1, x2, y2 := from.X+nodeWidth, from.Y+nodeHeight/2, to.X, to.Y+nodeHeight/2
	curve := func(x, y, toY int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", x+columnGap/2, y, x+columnGap/2, toY, x+columnGap, toY)
	}
	path := fmt.Sprintf("M%d %d%s", x1, y1, curve(x1, y1, y2))
	if lane := from.Y - rowGap/2; x2-x1 > columnGap {
		path = fmt.Sprintf("M%d %d%sH%d%s", x1, y1, curve(x1, y1, lane), x2-columnGap, curve(x2-columnGap, lane, y2))
	}
	return edge{Path: path, Open: tone(from.Status.Phase) != "ok"}
}
