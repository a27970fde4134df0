package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// check lists a file's faults, each with its position.
func check(files *token.FileSet, file *ast.File) (faults []string) {
	isTest := strings.HasSuffix(files.Position(file.Pos()).Filename, "_test.go")
	ast.Inspect(file, func(node ast.Node) bool {
		var fault string
		switch n := node.(type) {
		case *ast.IfStmt:
			fault = checkHeader(n.Init)
		case *ast.SwitchStmt:
			fault = checkHeader(n.Init)
		case *ast.AssignStmt:
			fault = checkAssignment(n)
		case *ast.FuncDecl:
			// Whoever has declared an interface has chosen its parameters.
			if !isTest && !strings.HasPrefix(n.Doc.Text(), n.Name.Name+" implements [") {
				fault = checkParameters(n.Type.Params)
			}
		}
		if fault != "" {
			faults = append(faults, fmt.Sprintf("%s: %s", files.Position(node.Pos()), fault))
		}
		return true
	})
	return faults
}

// checkHeader allows a declaration, and an operation whose last result says whether it has worked.
func checkHeader(init ast.Stmt) string {
	assignment, ok := init.(*ast.AssignStmt)
	if init == nil || ok && assignment.Tok == token.DEFINE {
		return ""
	}
	if ok && len(assignment.Rhs) == 1 && (len(assignment.Lhs) > 1 || types.ExprString(assignment.Lhs[0]) == "err") {
		return ""
	}
	return "this header changes state; give that a line of its own"
}

// checkAssignment allows several values only for a declaration or a swap.
func checkAssignment(a *ast.AssignStmt) string {
	if a.Tok == token.DEFINE || len(a.Rhs) == 1 || slices.Equal(sorted(a.Lhs), sorted(a.Rhs)) {
		return ""
	}
	return "this line makes several assignments; give each a line of its own"
}

func sorted(expressions []ast.Expr) (texts []string) {
	for _, e := range expressions {
		texts = append(texts, types.ExprString(e))
	}
	slices.Sort(texts)
	return texts
}

// checkParameters allows a bool only as the sole parameter, where the function's name says what it means.
func checkParameters(parameters *ast.FieldList) string {
	isBool := func(f *ast.Field) bool { return types.ExprString(f.Type) == "bool" }
	if parameters.NumFields() > 1 && slices.ContainsFunc(parameters.List, isBool) {
		return "this function takes a positional bool; use named constants, a field of a struct, or two functions"
	}
	return ""
}
