package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// source holds what reflection cannot see of the API's types.
type source struct {
	// comments are by TYPE or TYPE.FIELD, and constants by their type.
	comments  map[string]string
	constants map[string][]string
}

func readSource(dir string) (source, error) {
	src := source{map[string]string{}, map[string][]string{}}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return src, err
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return src, err
		}
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok {
				src.read(group)
			}
		}
	}
	return src, nil
}

func (src source) read(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			src.comments[spec.Name.Name] = oneLine(group.Doc)
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, name := range field.Names {
						src.comments[spec.Name.Name+"."+name.Name] = oneLine(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			for _, value := range spec.Values {
				typ, named := spec.Type.(*ast.Ident)
				if literal, ok := value.(*ast.BasicLit); ok && named && literal.Kind == token.STRING {
					text, _ := strconv.Unquote(literal.Value) // It has been parsed.
					src.constants[typ.Name] = append(src.constants[typ.Name], text)
				}
			}
		}
	}
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

// place is a value in a document. Its type is nil below what the API's types spell out.
type place struct {
	source
	typ         reflect.Type
	description string
}

func (src source) root(typ reflect.Type) place { return place{src, typ, src.comments[typ.Name()]} }

var apiPackage = reflect.TypeFor[v1alpha1.Stack]().PkgPath()

// at describes a struct by its type's comment, if its field has none.
func (p place) at(typ reflect.Type, description string) place {
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	if description == "" && typ.Kind() == reflect.Struct && typ.PkgPath() == apiPackage {
		description = p.comments[typ.Name()]
	}
	return place{p.source, typ, description}
}

func (p place) is(kind reflect.Kind) bool { return p.typ != nil && p.typ.Kind() == kind }

// free reports whether the API's types say nothing of what is inside the value.
func (p place) free() bool { return p.typ == nil || p.typ == reflect.TypeFor[v1alpha1.Value]() }

func (p place) field(name string) place {
	if p.is(reflect.Struct) {
		for f := range p.typ.Fields() {
			if jsonName(f) == name {
				return p.at(f.Type, p.comments[p.typ.Name()+"."+f.Name])
			}
		}
	}
	return place{source: p.source}
}

func (p place) item() place {
	if p.free() {
		return place{source: p.source}
	}
	return p.at(p.typ.Elem(), "")
}

// choices lists the constants of a string type.
func (p place) choices() []string {
	if !p.is(reflect.String) || p.typ.PkgPath() != apiPackage {
		return nil
	}
	return p.constants[p.typ.Name()]
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
