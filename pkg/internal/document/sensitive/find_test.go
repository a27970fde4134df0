package sensitive_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// secret is made up, and is written @@ in the cases.
const secret = "pw-3fa9c01b2d4e"

func asJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "@@", secret)))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return data
}

func find(t *testing.T, text string) []sensitive.Finding {
	t.Helper()
	return sensitive.Find(plain.Decode(asJSON(t, text)))
}

func TestSecretsAreFoundAndMasked(t *testing.T) {
	for _, c := range []struct{ text, field, key string }{
		{`auth: {password: @@}`, "auth.password", "password"},
		{`adminPassword2: @@`, "adminPassword2", "adminPassword2"},
		{`PGPASSWORD: @@`, "PGPASSWORD", "PGPASSWORD"},
		{`smtpPass: @@`, "smtpPass", "smtpPass"},
		{`api-key: @@`, "api-key", "api-key"},
		{`SECRET_KEY_BASE: @@`, "SECRET_KEY_BASE", "SECRET_KEY_BASE"},
		{`webhook: {secret: @@}`, "webhook.secret", "secret"},
		{`imagePullSecret: {username: me, password: @@}`, "imagePullSecret.password", "password"},
		{`passwords: {admin: @@, minLength: 8}`, "passwords.admin", "admin"},
		{`passwords: {user: {value: @@}}`, "passwords.user.value", "user"},
		{`apiKeys: {sendgrid: @@, secretName: keys}`, "apiKeys.sendgrid", "sendgrid"},
		{`tokens: {ci: @@, ttl: 1h}`, "tokens.ci", "ci"},
		{`secrets: {stripe: @@, db: db-login}`, "secrets.stripe", "stripe"},
		{`file: "privateKeys:\n  ci: @@"`, "file", "ci"},
		{`parameters: {apiKeys: {type: object, description: By vendor., default: {a: @@}}}`, "parameters.apiKeys.default.a", "a"},
		{`{passwordSecret: db-login, passwordSecretKey: @@}`, "passwordSecretKey", "passwordSecretKey"},
		{`tokens: [@@]`, "tokens[0]", "tokens"},
		{`env: {DB_PASSWORD: {value: @@}}`, "env.DB_PASSWORD.value", "DB_PASSWORD"},
		{`env: [{name: A, value: b}, {name: DB_PASSWORD, value: @@}]`, "env[1].value", "DB_PASSWORD"},
		{`objects: [{kind: Secret, stringData: {login: @@}}]`, "objects[0].stringData.login", "login"},
		{`args: [--password, @@]`, "args[1]", "password"},
		{`args: [--api-token=@@]`, "args[0]", "api-token"},
		{`command: "run --db-password @@ --fast"`, "command", "db-password"},
		{`password: "${DB_PASSWORD:=@@}"`, "password", "password"},
		{`db: "postgres://me:@@@db/shop"`, "db", "db"},
		{`db: "redis://:@@@cache"`, "db", "db"},
		{`db: "jdbc:sqlserver://db:1433;user=a;Password=@@;encrypt=true"`, "db", "Password"},
		{`db: "me:@@@tcp(db:3306)/shop"`, "db", "db"},
		{`db: "Server=db;User Id=me;Password=@@;"`, "db", "Password"},
		{`token: "https://me:@@@example.com"`, "token", "token"},
		{`file: "a=b\nspring.datasource.password = @@\n"`, "file", "spring.datasource.password"},
		{`file: "[db]\nuser: me\npassword: @@\n"`, "file", "password"},
		{`file: "db:\n  password: >-\n    @@\n"`, "file", "password"},
		{`file: "env:\n- value: @@\n  name: DB_PASSWORD"`, "file", "DB_PASSWORD"},
		{`file: "{{ if .a }}\nenv:\n- name: DB_PASSWORD\n  value: @@\n{{ end }}"`, "file", "DB_PASSWORD"},
		{`file: "{{ if .a }}\nkind: Secret\nstringData:\n  login: @@\n{{ end }}"`, "file", "login"},
		{`file: '{"auth":{"password":"@@"}}'`, "file", "password"},
		{`patches: [{target: {kind: Secret}, patch: "[{op: add, path: /data/a, value: @@}]"}]`, "patches[0].patch", "a"},
		{`patches: [{target: {kind: App}, patch: [{op: add, path: /spec/password, value: @@}]}]`, "patches[0].patch[0].value", "password"},
		{`{substitute: {X: @@}, patch: "password: ${X}"}`, "substitute.X", "X"},
		{`parameters: {dbPassword: {type: string, default: @@}}`, "parameters.dbPassword.default", "dbPassword"},
		{`{parameters: {x: @@, host: db}, url: "pg://me:${{ params.x }}@${{ params.host }}/a"}`, "parameters.x", "x"},
		{`{parameters: {x: {type: string, default: @@}}, password: "${{ params['x'] }}"}`, "parameters.x.default", "x"},
		{`{parameters: {db: {login: @@, host: db}}, password: "${{ params.db.login.trim() }}"}`, "parameters.db.login", "login"},
		{`{parameters: {x: @@}, vars: {v: "${{ params.x }}"}, outputs: {o: "${{ self.vars.v }}"}, token: "${{ components.a.outputs.o }}"}`,
			"parameters.x", "x"},
		{`{parameters: {x: @@}, webhook: {secret: "${{ params.x }}"}}`, "parameters.x", "x"},
		{`script: "TOKEN=$(cat /a) DB_PASSWORD=@@ run"`, "script", "DB_PASSWORD"},
		{`{parameters: {stage: prod}, password: "${{ params.stage == 'prod' ? '@@' : '' }}"}`, "password", "password"},
	} {
		var got []string
		for _, f := range find(t, c.text) {
			got = append(got, fmt.Sprint(f.Field(), " ", f.Key(), " ", f.Value))
		}
		if want := c.field + " " + c.key + " " + secret; !slices.Equal(slices.Compact(got), []string{want}) {
			t.Errorf("%s gives %q, want %q", c.text, got, want)
		}
		data := asJSON(t, c.text)
		if masked := string(sensitive.Known{}.Masker().JSON(data)); strings.Contains(masked, secret) ||
			strings.Count(masked, sensitive.Mask) != 1 {
			t.Errorf("%s is masked as %s", c.text, masked)
		}
		if shown := (sensitive.Known{}).Learn(plain.Decode(data)).Except(
			sensitive.NewMarks(find(t, c.text)[0].Mark())).Masker().JSON(data); string(shown) != string(data) {
			t.Errorf("with %s marked, %s is shown as %s", c.key, c.text, shown)
		}
	}
}

func TestShapesTellUnderAnyKey(t *testing.T) {
	// They are put together here, so that no scanner takes this file for a leak.
	filler := strings.Repeat("Ab3", 12)
	for _, text := range []string{
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + filler + "\n-----END RSA PRIVATE KEY-----\n", "LS0tLS1CRUdJTiBQUklWQVRF" + filler,
		"ghp_" + filler, "glpat-" + filler, "sbt_" + filler, "sk_live_" + filler, "xoxb-12-" + filler, "AKIA" + strings.Repeat("A", 16),
		"eyJ" + filler + ".eyJ" + filler + "." + filler, "Bearer " + filler, "https://hooks.slack.com/services/T0/B0/" + filler,
	} {
		if len(sensitive.Find(map[string]any{"a": text})) != 1 {
			t.Errorf("%q is not found once", text)
		}
		if masked := (sensitive.Known{}).Masker().Message("cannot use " + text); strings.Contains(masked, "Ab3") ||
			!strings.Contains(masked, sensitive.Mask) {
			t.Errorf("%q is quoted as %q", text, masked)
		}
	}
}

func TestReferencesAreNoSecrets(t *testing.T) {
	for _, text := range []string{
		`existingSecret: db-7f9c8d6b5`, `existingSecret: {name: db, keyMapping: {password: db-pass}}`, `secretName: db`, `secret: db-login`,
		`imagePullSecret: regcred7f9c`, `envFromSecret: app-7f9c8d`, `githubConfigSecret: ci-runner-secret`, `passwordKey: password`,
		`env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: a, key: b}}}]`, `{secretKey: token, remoteRef: {key: a}}`,
		`springConfig: {keys: {token: bearer, password: word}}`,
		`secret: {generate: {password: {length: 32}}}`, `encryptedData: {password: AgB3x}`,
		`apiKey: API_KEY_VAL`, `token: "${{ 'a$__0__' }}"`, `objects: [{kind: Secret, stringData: {a: "op://vault/item/a"}}]`,
		`{passwordSecret: db-login, passwordSecretKey: password}`,
		`{tokenSecretName: a, tokenSecretKey: k3y9x}`, `passwordSecretKey: password`,
		`{auth_secret: db, auth_secret_key: adminPassword}`, `{existingSecret: db, adminSecretKey: admin-password}`,
		`passwordSecret: neo4j-auth`, `secret: pg16-creds`, `certSecret: x509-ca`, `secret: log4j-config`, `secret: shop-mysql8`,
		`tokens: {enabled: true, maxAge: 1h, audiences: [api], input: 4096}`,
		`tokens: [{name: ci, owner: me}]`, `passwords: {existingSecret: a1b2c3}`,
		`credentials: {username: Admin, accessKeyId: Ab12}`, `externalSecrets: {a: Vault}`, `components: {tokens: {dependsOn: [db]}}`,
		`password: ""`, `password: null`, `usePassword: true`,
		`ALLOW_EMPTY_PASSWORD: "yes"`, `maxTokens: 4096`, `bypass: all`, `tokenTTL: 1h`,
		`password: /run/secrets/db`, `privateKey: tls.key`, `token: https://example.com/oauth/token`, `password: "vault:db#password"`,
		`password: "${{ params.a }}"`, `password: "${PW}"`, `password: "$(PW)"`,
		`password: $PW`, `password: "{{ .Values.a }}"`, `token: "${env:TOKEN}"`,
		`db: "postgres://me:$(PW)@db/shop"`, `image: "oci://r:5000/a@sha256:0f"`,
		`image: "docker://alpine:v3@sha256:0f"`, `url: "ssh://git@host:22/a@v1"`,
		`url: "http://token:8080/a?password="`, `args: [--password, --fast]`, `args: [--token-file=/a/b]`, `checksum/secret: 3fa9c01b2d4e`,
		`file: "api_key: !env_var KEY\ntoken: ${T}"`, `file: "location / {\n  proxy_pass http://a;\n}"`,
		`script: 'if [ "$password" == a ]; then TOKEN=$(cat /a); fi'`,
		`objects: [{kind: Secret, stringData: {a: "${A}"}}]`, `patches: [{target: {kind: ConfigMap}, patch: "data: {a: b}"}]`,
		`ca: "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUQ\n-----END CERTIFICATE-----"`,
		`parameters: {password: {type: string, minLength: 8, description: The login.}}`,
		`{parameters: {a: db-login, b: db-7f9c8d}, secret: "${{ params.a }}", existingSecret: "${{ params.b }}"}`,
	} {
		for _, f := range find(t, text) {
			t.Errorf("in %s, %s holds %s", text, f.Field(), f.Kind)
		}
	}
}

func TestWeakPasswordsAreNoNames(t *testing.T) {
	for _, text := range []string{
		`password: hunter2`, `secret: hunter2`, `secret: my-passw0rd`,
		`secret: super-secret123`, `password: pg16-creds`, `secret: pw-3f9a1c22b7e0`,
		`passwords: {admin: hunter2}`, `apiKeys: {stripe: x1y2z3}`,
		`{accessKeyId: minio, secretKey: password}`, `{secretName: tls, jwtSecretKey: changeme}`,
	} {
		if found := find(t, text); len(found) != 1 {
			t.Errorf("%s has %d secrets, want one", text, len(found))
		}
	}
}

func TestAMarkExcusesNoOtherTellingKey(t *testing.T) {
	for text, want := range map[string]bool{
		`{csrf: {token: @@}, db: {password: @@}}`:          false,
		`{csrf: {token: @@}, parameters: {csrfToken: @@}}`: true,
	} {
		data := asJSON(t, text)
		shown := sensitive.Known{}.Learn(plain.Decode(data)).Except(sensitive.NewMarks("csrf.token")).Masker().JSON(data)
		if strings.Contains(string(shown), secret) != want {
			t.Errorf("%s is shown as %s", text, shown)
		}
	}
}

func TestAMarkCanNameParents(t *testing.T) {
	found := find(t, `values: {csrf: {token: a1b2}, login: {token: c3d4}}`)
	for mark, want := range map[string]string{
		"csrf.token": "[true false]", "token": "[true true]", "srf.token": "[false false]", "csrf": "[false false]",
	} {
		marks := sensitive.NewMarks(mark)
		if got := fmt.Sprint([]bool{marks.Cover(found[0]), marks.Cover(found[1])}); got != want {
			t.Errorf("%s covers %s, want %s", mark, got, want)
		}
	}
}

func TestMessagesKeepAllButTheSecrets(t *testing.T) {
	long := strings.Repeat("0123456789abcdef", 3)
	known := sensitive.Known{}.Learn(plain.Decode(asJSON(t, `[password: @@, password: test, password: 'a"b<cdef', token: `+long+`]`)))
	for message, want := range map[string]string{
		`invalid value "` + secret + `" for port`:     `invalid value "*" for port`,
		`data: cHctM2ZhOWMwMWIyZDRl`:                  `data: *`,
		`login test fails for tag latest`:             `login * fails for tag latest`,
		`got {"a":"a\"b\u003ccdef"}`:                  `got {"a":"*"}`,
		`got ` + long[:32] + `...`:                    `got *...`,
		`dial postgres://me:unheard@db: refused`:      `dial postgres://me:*@db: refused`,
		`patch {\"password\":\"unheard\"} is invalid`: `patch {\"password\":\"*\"} is invalid`,
		`db-secret: failed to get token: timed out`:   `db-secret: failed to get token: timed out`,
	} {
		if got := strings.ReplaceAll(known.Masker().Message(message), sensitive.Mask, "*"); got != want {
			t.Errorf("%s is shown as %s", message, got)
		}
	}
}

// SENSITIVE_CORPUS names a further folder of YAML files in which nothing may be found.
func TestNothingIsFoundInTheExamples(t *testing.T) {
	read := 0
	for _, root := range append([]string{"../../../../examples"}, filepath.SplitList(os.Getenv("SENSITIVE_CORPUS"))...) {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err != nil || ext != ".yaml" && ext != ".yml" {
				return err
			}
			text, err := os.ReadFile(path)
			for document := range strings.SplitSeq(string(text), "\n---") {
				// A chart's template is read as the text that it is.
				var value any = document
				if data, err := yaml.YAMLToJSON([]byte(document)); err == nil {
					value = plain.Decode(data)
				}
				for _, f := range sensitive.Find(value) {
					t.Errorf("%s: %s (%s) holds %s", path, f.Field(), f.Key(), f.Kind)
				}
				read++
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("read %d documents", read)
	if read == 0 {
		t.Error("there are no examples")
	}
}

// BenchmarkRepetitiveText shows whether the work is linear: the speed is then the same at both sizes.
func BenchmarkRepetitiveText(b *testing.B) {
	for _, unit := range []string{
		"plain words ", "password=", "password=a ", "password: a\n", `password="`,
		"password=$(", "a://a:a @", "://a:", "${{", "token=${{ params.a }} ",
		"eyJaaaaaaaa-", "-----BEGIN PRIVATE KEY-----", "--token ", "password   ", "a:a@tcp(", "[key: ",
	} {
		for _, size := range []int{128 << 10, 1 << 20} {
			value := map[string]any{"a": strings.Repeat(unit, size/len(unit))}
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					sensitive.Known{}.Learn(value).Masker()
				}
			})
		}
	}
}
