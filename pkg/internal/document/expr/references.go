package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// references finds the paths that an expression needs to exist.
func references(tree *ast.AST) [][]string {
	root := ast.NavigateAST(tree)
	var shadowed []string
	for _, e := range ast.MatchDescendants(root, ast.KindMatcher(ast.ComprehensionKind)) {
		shadowed = append(shadowed, e.AsComprehension().IterVar(), e.AsComprehension().AccuVar())
	}
	var paths, tested [][]string
	for _, e := range ast.MatchDescendants(root, ast.KindMatcher(ast.IdentKind)) {
		if !slices.Contains(variables, e.AsIdent()) || slices.Contains(shadowed, e.AsIdent()) {
			continue
		}
		path, isTest := pathFrom(e)
		paths = append(paths, path)
		if isTest {
			tested = append(tested, path)
		}
	}
	for i := range paths {
		for _, test := range tested {
			if len(paths[i]) >= len(test) && slices.Equal(paths[i][:len(test)], test) {
				paths[i] = paths[i][:len(test)-1]
			}
		}
	}
	return paths
}

// pathFrom follows the fields that are selected from a variable. isTest says
// that the expression asks whether the last one exists.
func pathFrom(e ast.NavigableExpr) (path []string, isTest bool) {
	path = []string{e.AsIdent()}
	for {
		parent, ok := e.Parent()
		if !ok {
			return path, false
		}
		call := parent.AsCall()
		switch {
		case parent.Kind() == ast.SelectKind:
			path = append(path, parent.AsSelect().FieldName())
			if parent.AsSelect().IsTestOnly() {
				return path, true
			}
		case call.FunctionName() == operators.Index:
			key, ok := call.Args()[1].AsLiteral().(types.String)
			if !ok {
				return path, false
			}
			path = append(path, string(key))
		case call.FunctionName() == operators.In:
			if key, ok := call.Args()[0].AsLiteral().(types.String); ok {
				return append(path, string(key)), true
			}
			return path, false
		default:
			return path, false
		}
		e = parent
	}
}
