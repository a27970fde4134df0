package model

import (
	"slices"
	"testing"
)

const lendable = `components:
  login: {secret: {generate: {a: {}}}}
  key: {secret: {name: db-key, generate: {a: {}}}}
  db: {helm: {` + chart + `}, dependsOn: [key], services: [db, "${{ self.name }}-read"],
    outputs: {host: "db.${{ env.namespace }}", port: 5432}}
  api: {helm: {` + chart + `, values: {db: "${{ components.db.outputs.host }}:${{ components.db.outputs.port + 1 }}"}}, dependsOn: [db]}`

// previews resolves the Environment dev of lendable, and further ones by name and spec. It gives those by name.
func previews(dev string, nameAndSpec ...string) (map[string]*Resolved, Problems) {
	var files []File
	for pair := range slices.Chunk(nameAndSpec, 2) {
		files = append(files, File{pair[0] + ".yaml", []byte(document("Environment", "name: "+pair[0], "{"+pair[1]+"}"))})
	}
	files = append(files,
		File{"more.yaml", []byte(document("Stack", "name: other", "") + "---\n" + document("Cluster", "name: far", "tenants: [default]"))})
	all, problems := validate(append(files, input{stack: lendable, env: dev}.files()...)...)
	byName := map[string]*Resolved{}
	for _, r := range all {
		byName[r.Name] = r
	}
	return byName, problems
}

func (r *Resolved) named(name string) Component {
	return r.Components[slices.IndexFunc(r.Components, func(c Component) bool { return c.Name == name })]
}

func TestABorrowedComponentHasTheLendersOutputs(t *testing.T) {
	all, problems := previews("",
		"far", "stack: shop, borrow: {from: near, except: [api], secrets: [key]}",
		"near", "stack: shop, borrow: {from: dev, except: [api], secrets: [key]}")
	if problems != nil {
		t.Fatal(problems)
	}
	for name, lender := range map[string]string{"near": "dev", "far": "near"} {
		r := all[name]
		db := r.named("db")
		wantJSON(t, []any{r.named("api").Helm.Release.Values, r.named("api").DependsOn,
			db.Helm, db.Borrowed.From, db.Borrowed.Namespace, db.Borrowed.Services},
			`[{"db":"db.dev:5433"},["db"],null,"`+lender+`","dev",["db","db-read"]]`)
		wantJSON(t, []any{r.named("login").Secret, r.named("key").Secret},
			`[null,{"name":"db-key","copyFrom":{"namespace":"`+lender+`","name":"db-key"}}]`)
	}
}

func TestBorrowRefusals(t *testing.T) {
	const api = "stack: shop, borrow: {from: dev, except: [api]}, "
	for _, c := range []struct{ want, dev, spec string }{
		{`the input has no Environment "deb"`, "", "stack: shop, borrow: {from: deb}"},
		{"spec.borrow.from", "", "stack: shop, borrow: {from: bank/dev}"},
		{"dev runs the stack shop, not other", "", "stack: other, borrow: {from: dev}"},
		{"dev is on the cluster local, not far", "", api + "cluster: far"},
		{"cycle among environments", "borrow: {from: pr}", api},
		{"cycle among environments", "requires: [pr]", api},
		{`unknown component "apy"`, "", "stack: shop, borrow: {from: dev, except: [apy]}"},
		{"dev does not run the component login", "components: {login: {enabled: false}}", api},
		{"secrets[0]: is no secret component", "", "stack: shop, borrow: {from: dev, secrets: [db]}"},
		{"db needs the secret key", "", "stack: shop, borrow: {from: dev, except: [db]}"},
		{"api needs the secret key", "", api + "components: {api: {helm: {values: {a: '${{ components.key.outputs.name }}'}}}}"},
		{"api needs the secret login", "", api + "sources: {oci: {oci: {secretRef: {name: login}}}}"},
	} {
		_, problems := previews(c.dev, "pr", c.spec)
		wantOne(t, problems, c.want)
	}
}

func TestALoanChangesOnlyWithWhatIsBorrowed(t *testing.T) {
	offer := func(dev string) Lendable { return input{stack: lendable, env: dev}.resolve(t).Lendable }
	loan, _ := Loan{Own: []string{"api"}}.Renewed(offer(""))
	for dev, want := range map[string]bool{
		"components: {db: {helm: {version: 2.0.0}}}": false,
		"components: {api: {outputs: {a: b}}}":       false,
		"components: {db: {outputs: {port: 1}}}":     true,
		"components: {db: {services: []}}":           true,
	} {
		if _, changed := loan.Renewed(offer(dev)); changed != want {
			t.Errorf("%s: changed is %v", dev, changed)
		}
	}
}
