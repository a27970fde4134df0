version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports run one way; see docs/architecture.md. A file must pass every rule that covers it.
    # An entry stands for all that starts with it, unless it ends in $.
    depguard:
      rules:
        api:
          list-mode: strict
          files: ["${config-path}/pkg/api/**", "!$test"]
          allow: [$gostd, k8s.io/apimachinery/pkg/apis/meta/v1$]
        client:
          list-mode: strict
          files: ["${config-path}/pkg/client/**", "!$test"]
          allow: [$gostd, github.com/stackbridge/stackbridge/pkg/api/]
        # A folder imports only from those before it in this list:
        # lib, document, engine, plan, feature, movein, auth, store, kube, revision, driver, inspect, service, controller, http, app.
        pure:
          list-mode: strict
          files: ["${config-path}/pkg/internal/{lib,document,engine,plan,feature,movein}/**", "!$test"]
          allow:
            - $gostd
            - github.com/stackbridge/stackbridge/pkg/api/
            - github.com/stackbridge/stackbridge/pkg/internal/lib
            - github.com/stackbridge/stackbridge/pkg/internal/document
            - github.com/stackbridge/stackbridge/pkg/internal/engine
            - github.com/stackbridge/stackbridge/pkg/internal/plan
            - github.com/stackbridge/stackbridge/pkg/internal/feature
            - github.com/stackbridge/stackbridge/pkg/internal/movein
            # Types, and libraries that only compute.
            - github.com/Masterminds/semver/
            - github.com/agnivade/levenshtein
            - github.com/fluxcd/helm-controller/api/
            - github.com/fluxcd/kustomize-controller/api/
            - github.com/fluxcd/pkg/apis/
            - github.com/fluxcd/source-controller/api/
            - github.com/google/cel-go/
            - github.com/pmezard/go-difflib/
            - github.com/robfig/cron/
            - github.com/prometheus/prometheus/model/labels
            - github.com/prometheus/prometheus/promql/parser
            - github.com/santhosh-tekuri/jsonschema/
            - go.yaml.in/yaml/
            - golang.org/x/text/
            - sigs.k8s.io/yaml
            - k8s.io/api/
            - k8s.io/apiextensions-apiserver/pkg/apis/
            - k8s.io/apimachinery/
            - k8s.io/component-helpers/resource
            - k8s.io/utils/
            - sigs.k8s.io/json
          deny:
            - {pkg: crypto/rand, desc: &pure a pure package takes all that it knows as arguments}
            - {pkg: database/, desc: *pure}
            - {pkg: log, desc: *pure}
            - {pkg: math/rand, desc: *pure}
            - {pkg: net$, desc: *pure}
            - {pkg: net/http, desc: *pure}
            - {pkg: os, desc: *pure}
            - {pkg: syscall, desc: *pure}
        # Each of these rules keeps one folder out of reach of those before it.
        below-document:
          files: ["${config-path}/pkg/internal/lib/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/document, desc: &above it is in a later layer}]
        below-engine:
          files: ["${config-path}/pkg/internal/{lib,document}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/engine, desc: *above}]
        below-plan:
          files: ["${config-path}/pkg/internal/{lib,document,engine}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/plan, desc: *above}]
        below-feature:
          files: ["${config-path}/pkg/internal/{lib,document,engine,plan,store}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/feature, desc: *above}]
        below-movein:
          files: ["${config-path}/pkg/internal/{lib,document,engine,plan,feature,store}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/movein, desc: *above}]
        below-store:
          files: ["${config-path}/pkg/internal/auth/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/store, desc: *above}]
        below-kube:
          files: ["${config-path}/pkg/internal/{auth,store}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/kube, desc: *above}]
        below-revision:
          files: ["${config-path}/pkg/internal/{auth,store,kube}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/revision, desc: *above}]
        below-driver:
          files: ["${config-path}/pkg/internal/{auth,store,kube,revision}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/driver, desc: *above}]
        below-inspect:
          files: ["${config-path}/pkg/internal/{auth,store,kube,revision,driver}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/inspect, desc: *above}]
        below-service:
          files: ["${config-path}/pkg/internal/{auth,store,kube,revision,driver,inspect}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/service, desc: *above}]
        below-controller:
          files: ["${config-path}/pkg/internal/{auth,store,kube,revision,driver,inspect,service}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/controller, desc: *above}]
        below-http:
          files: ["${config-path}/pkg/internal/{auth,store,kube,revision,driver,inspect,service,controller}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/http, desc: *above}]
        below-app:
          files: ["${config-path}/pkg/internal/{auth,store,kube,revision,driver,inspect,service,controller,http}/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/internal/app, desc: *above}]
        below-cli:
          files: ["${config-path}/pkg/internal/**", "!$test"]
          deny: [{pkg: github.com/stackbridge/stackbridge/pkg/cli, desc: *above}]
        through-service:
          files: ["${config-path}/pkg/internal/http/**", "!$test"]
          deny:
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/store, desc: &service the API and the web page reach the database and clusters through the service}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/kube, desc: *service}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/driver, desc: *service}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/inspect, desc: *service}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/controller, desc: *service}
            - {pkg: k8s.io/client-go/, desc: *service}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client, desc: *service}
        sql:
          list-mode: lax
          files: ["${config-path}/{cmd,pkg,tools}/**", "!$test", "!**/pkg/internal/store/**"]
          deny:
            - {pkg: database/sql, desc: &sql all SQL is in store}
            - {pkg: github.com/jackc/, desc: *sql}
            - {pkg: github.com/pressly/goose, desc: *sql}
        aws:
          list-mode: lax
          files: ["${config-path}/{cmd,pkg,tools}/**", "!$test", "!**/pkg/internal/driver/aws/**"]
          deny:
            - {pkg: github.com/aws/, desc: only driver/aws talks to AWS}
        git:
          list-mode: lax
          files: ["${config-path}/{cmd,pkg,tools}/**", "!$test", "!**/pkg/internal/driver/git/**"]
          deny:
            - {pkg: github.com/go-git/, desc: only driver/git speaks Git's protocol}
        black-box:
          list-mode: lax
          files: ["${config-path}/test/**"]
          allow: [github.com/stackbridge/stackbridge/test/]
          deny:
            - {pkg: github.com/stackbridge/stackbridge/, desc: the test module drives the binary}
    errorlint:
      # Choosing %v over %w keeps a cause out of an error's contract.
      errorf: false
    gocognit:
      min-complexity: 30
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/stackbridge/stackbridge

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
