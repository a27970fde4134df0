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
        # A package is pure unless it is named here, so a new one cannot slip by.
        pure:
          list-mode: strict
          files:
            - ${config-path}/pkg/internal/**
            - "!$test"
            - "!**/pkg/internal/{app,server,web,resources,service,controller}/**"
            - "!**/pkg/internal/{store,resolve,retention,notify,requirement,wake}/**"
            - "!**/pkg/internal/{kube,delivery,writer,branch,takeover,secrets,aws,springconfig}/**"
            - "!**/pkg/internal/{auth,login,check,why,importer/live,schemagen,chartgen}/**"
          allow:
            - $gostd
            - github.com/stackbridge/stackbridge/pkg/api/
            - github.com/stackbridge/stackbridge/pkg/internal/access$
            - github.com/stackbridge/stackbridge/pkg/internal/anatomy$
            - github.com/stackbridge/stackbridge/pkg/internal/cfn$
            - github.com/stackbridge/stackbridge/pkg/internal/contents$
            - github.com/stackbridge/stackbridge/pkg/internal/convert$
            - github.com/stackbridge/stackbridge/pkg/internal/diff$
            - github.com/stackbridge/stackbridge/pkg/internal/draft$
            - github.com/stackbridge/stackbridge/pkg/internal/expr$
            - github.com/stackbridge/stackbridge/pkg/internal/handover$
            - github.com/stackbridge/stackbridge/pkg/internal/helmstore$
            - github.com/stackbridge/stackbridge/pkg/internal/hosts$
            - github.com/stackbridge/stackbridge/pkg/internal/importer$
            - github.com/stackbridge/stackbridge/pkg/internal/layout$
            - github.com/stackbridge/stackbridge/pkg/internal/leftover$
            - github.com/stackbridge/stackbridge/pkg/internal/manifest$
            - github.com/stackbridge/stackbridge/pkg/internal/model$
            - github.com/stackbridge/stackbridge/pkg/internal/phrase$
            - github.com/stackbridge/stackbridge/pkg/internal/pins$
            - github.com/stackbridge/stackbridge/pkg/internal/readiness$
            - github.com/stackbridge/stackbridge/pkg/internal/reload$
            - github.com/stackbridge/stackbridge/pkg/internal/render$
            - github.com/stackbridge/stackbridge/pkg/internal/rollout$
            - github.com/stackbridge/stackbridge/pkg/internal/sensitive$
            - github.com/stackbridge/stackbridge/pkg/internal/usage$
            - github.com/stackbridge/stackbridge/pkg/internal/waves$
            - github.com/stackbridge/stackbridge/pkg/internal/yamltext$
            # Types, and libraries that only compute.
            - github.com/Masterminds/semver/
            - github.com/agnivade/levenshtein
            - github.com/fluxcd/helm-controller/api/
            - github.com/fluxcd/kustomize-controller/api/
            - github.com/fluxcd/pkg/apis/
            - github.com/fluxcd/source-controller/api/
            - github.com/google/cel-go/
            - github.com/santhosh-tekuri/jsonschema/
            - go.yaml.in/yaml/
            - golang.org/x/text/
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
        below:
          list-mode: lax
          files: ["${config-path}/pkg/internal/**", "!$test", "!**/pkg/internal/{app,server,web,resources}/**"]
          deny:
            - {pkg: github.com/stackbridge/stackbridge/pkg/cli, desc: &above it is above this package or beside it}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/app, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/controller, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/resources, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/server, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/service, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/web, desc: *above}
        resources:
          list-mode: lax
          files: ["${config-path}/pkg/internal/resources/**", "!$test"]
          deny:
            - {pkg: github.com/stackbridge/stackbridge/pkg/cli, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/controller, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/server, desc: *above}
            - {pkg: github.com/stackbridge/stackbridge/pkg/internal/web, desc: *above}
        http:
          list-mode: lax
          files: ["${config-path}/pkg/internal/{server,web}/**", "!$test"]
          allow:
            - github.com/stackbridge/stackbridge/pkg/api/
            - github.com/stackbridge/stackbridge/pkg/internal/access$
            - github.com/stackbridge/stackbridge/pkg/internal/anatomy$
            - github.com/stackbridge/stackbridge/pkg/internal/auth$
            - github.com/stackbridge/stackbridge/pkg/internal/contents$
            - github.com/stackbridge/stackbridge/pkg/internal/login$
            - github.com/stackbridge/stackbridge/pkg/internal/manifest$
            - github.com/stackbridge/stackbridge/pkg/internal/model$
            - github.com/stackbridge/stackbridge/pkg/internal/phrase$
            - github.com/stackbridge/stackbridge/pkg/internal/pins$
            - github.com/stackbridge/stackbridge/pkg/internal/resolve$
            - github.com/stackbridge/stackbridge/pkg/internal/service$
            - github.com/stackbridge/stackbridge/pkg/internal/wake$
            - github.com/stackbridge/stackbridge/pkg/internal/web$
            - github.com/stackbridge/stackbridge/pkg/internal/yamltext$
          deny:
            - {pkg: github.com/stackbridge/stackbridge/, desc: &service the API and the web page reach the database and clusters through the service}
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
          files: ["${config-path}/{cmd,pkg,tools}/**", "!$test", "!**/pkg/internal/aws/**"]
          deny:
            - {pkg: github.com/aws/, desc: only aws talks to AWS}
        git:
          list-mode: lax
          files: ["${config-path}/{cmd,pkg,tools}/**", "!$test", "!**/pkg/internal/branch/**"]
          deny:
            - {pkg: github.com/go-git/, desc: only branch speaks Git's protocol}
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
