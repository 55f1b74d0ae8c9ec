# toolhoist in front of llama.cpp. Agents use http://127.0.0.1:8484/v1.
#
#   MODEL=/path/to/model.gguf docker compose -f deploy/compose.yaml up --build
name: toolhoist

services:
  llama:
    image: ghcr.io/ggml-org/llama.cpp:server
    command: [--model, /model.gguf, --host, 0.0.0.0, --port, "8080", --ctx-size, "8192"]
    volumes:
      - type: bind
        source: ${MODEL:?set MODEL to the absolute path of a GGUF file}
        target: /model.gguf
        read_only: true
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health"]
      interval: 5s
      start_period: 10m # a large model takes long to load
    restart: unless-stopped

  toolhoist:
    build: ..
    image: toolhoist:dev
    environment:
      TOOLHOIST_BACKEND: http://llama:8080
      TOOLHOIST_API_KEY: # taken from your shell
      TOOLHOIST_REQUIRE_KEY: "false" # remove this line before you publish the port beyond loopback
      TOOLHOIST_ALLOW_HOST: toolhoist # its name for other services; any other name may be a web page's, and is refused
    ports:
      - 127.0.0.1:8484:8484
    depends_on:
      llama:
        condition: service_healthy
    stop_grace_period: 35s # longer than --drain-timeout
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
