version: "2"

run:
  build-tags: [e2e, clients]

linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling, common-false-positives]
  settings:
    misspell:
      locale: ""
    depguard:
      rules:
        openai-go-only-in-clients:
          files: ["!**/bench/**", "!**/diagnose/**", "!**/e2e/**", "!**/loopback/*_test.go"]
          deny:
            - {pkg: github.com/openai/openai-go, desc: it is slow to build, so only real clients use it}
        # Each layer lists what it may import of the project, so imports go one way. CONTRIBUTING.md has the order.
        parsers:
          files: ["**/parsers/**", "**/reasoning/**", "**/internal/canonical/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/parsers/internal
            - github.com/toolhoist/toolhoist/reasoning
            - github.com/toolhoist/toolhoist/internal/canonical
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
            - {pkg: github.com/rs/zerolog, desc: the parser does not log}
            - {pkg: net$, desc: the parser does no I/O}
            - {pkg: net/http, desc: the parser does no I/O}
        chat:
          files: ["**/internal/chat/**", "**/internal/prompt/**", "**/internal/schema/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/parsers
            - github.com/toolhoist/toolhoist/reasoning
            - github.com/toolhoist/toolhoist/internal/chat
            - github.com/toolhoist/toolhoist/internal/canonical
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
            - {pkg: github.com/valyala/fasthttp, desc: HTTP belongs to proxy and upstream}
        backend:
          files: ["**/internal/backend/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/parsers
            - github.com/toolhoist/toolhoist/reasoning
            - github.com/toolhoist/toolhoist/internal/chat
            - github.com/toolhoist/toolhoist/internal/prompt
            - github.com/toolhoist/toolhoist/internal/guard
            - github.com/toolhoist/toolhoist/internal/backend/endpoint
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
            - {pkg: github.com/valyala/fasthttp, desc: HTTP belongs to proxy and upstream}
        api:
          files: ["**/internal/api/**", "**/internal/record/**", "**/internal/store/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/parsers
            - github.com/toolhoist/toolhoist/reasoning
            - github.com/toolhoist/toolhoist/internal/chat
            - github.com/toolhoist/toolhoist/internal/api
            - github.com/toolhoist/toolhoist/internal/backend$
            - github.com/toolhoist/toolhoist/internal/secret
            - github.com/toolhoist/toolhoist/internal/store
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
            - {pkg: github.com/valyala/fasthttp, desc: HTTP belongs to proxy and upstream}
        inspector:
          files: ["**/internal/inspect/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/parsers
            - github.com/toolhoist/toolhoist/reasoning
            - github.com/toolhoist/toolhoist/internal/chat
            - github.com/toolhoist/toolhoist/internal/api/completions
            - github.com/toolhoist/toolhoist/internal/canonical
            - github.com/toolhoist/toolhoist/internal/record
            - github.com/toolhoist/toolhoist/internal/schema
            - github.com/toolhoist/toolhoist/internal/term
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
            - {pkg: github.com/valyala/fasthttp, desc: HTTP belongs to proxy and upstream}
        clients-of-backends:
          files: ["**/internal/backend/*/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/internal/chat
            - github.com/toolhoist/toolhoist/internal/api
            - github.com/toolhoist/toolhoist/internal/backend
            - github.com/toolhoist/toolhoist/internal/quickconn
            - github.com/toolhoist/toolhoist/internal/secret
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
        turns:
          files: ["**/internal/route/**", "**/internal/turn/**", "**/internal/reply/**", "**/internal/send/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/toolhoist/toolhoist/parsers
            - github.com/toolhoist/toolhoist/internal/chat
            - github.com/toolhoist/toolhoist/internal/api/completions
            - github.com/toolhoist/toolhoist/internal/backend$
            - github.com/toolhoist/toolhoist/internal/canonical
            - github.com/toolhoist/toolhoist/internal/prompt
            - github.com/toolhoist/toolhoist/internal/record
            - github.com/toolhoist/toolhoist/internal/schema
            - github.com/toolhoist/toolhoist/internal/examples
            - github.com/toolhoist/toolhoist/internal/flat
            - github.com/toolhoist/toolhoist/reasoning
            - github.com/toolhoist/toolhoist/internal/guard
            - github.com/toolhoist/toolhoist/internal/route/vote
            - github.com/toolhoist/toolhoist/internal/turn
            - github.com/toolhoist/toolhoist/internal/reply
            - github.com/toolhoist/toolhoist/internal/send
          deny:
            - {pkg: github.com/toolhoist/toolhoist, desc: imports go downwards}
            - {pkg: github.com/valyala/fasthttp, desc: HTTP belongs to proxy and upstream}
        proxy:
          files: ["**/proxy/**"]
          deny:
            - {pkg: github.com/toolhoist/toolhoist/bench, desc: imports go downwards}
            - {pkg: github.com/toolhoist/toolhoist/diagnose, desc: imports go downwards}
            - {pkg: github.com/toolhoist/toolhoist/internal/cli, desc: imports go downwards}
        mcp-only-in-tools:
          files: ["!**/internal/toolsource/**", "!$test"]
          deny:
            - {pkg: github.com/modelcontextprotocol, desc: the slim build does without it}
        commands-on-top:
          files: ["**/bench/**", "**/diagnose/**", "!$test"]
          deny:
            - {pkg: github.com/toolhoist/toolhoist/internal/cli, desc: imports go downwards}

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 130
      reformat-tags: false
    goimports:
      local-prefixes: [github.com/toolhoist/toolhoist]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
