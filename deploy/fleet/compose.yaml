# A fleet on one machine: nginx, three replicas of toolhoist that share a Valkey, and two llama.cpp servers.
# Robots use port 8484, each with its own key. The password must need no percent-encoding, as hexadecimal does not.
#
#   export MODEL=/path/to/model.gguf VALKEY_PASSWORD=... ROVER_1_KEY=... ROVER_2_KEY=...
#   docker compose -f deploy/fleet/compose.yaml up --build
name: toolhoist-fleet

services:
  nginx:
    image: nginx:1.30-alpine
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    ports: ["8484:8484"]
    depends_on:
      toolhoist: {condition: service_healthy}
    restart: unless-stopped

  toolhoist:
    build: ../..
    image: toolhoist:dev
    scale: 3
    environment:
      TOOLHOIST_CONFIG: /config/toolhoist.yaml
      TOOLHOIST_STORE: redis://:${VALKEY_PASSWORD:?set VALKEY_PASSWORD}@valkey:6379
      TOOLHOIST_STORE_MB: "256"
      ROVER_1_KEY: ${ROVER_1_KEY:?set a key for each robot}
      ROVER_2_KEY: ${ROVER_2_KEY:?set a key for each robot}
      # These two are taken from your shell, if they are set there.
      TOOLHOIST_API_KEY:
      OTEL_EXPORTER_OTLP_ENDPOINT:
    volumes: ["./config:/config:ro"]
    depends_on: [valkey, llama-1, llama-2]
    stop_grace_period: 35s # longer than --drain-timeout
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9-alpine
    # It has a response on its disk before it answers. toolhoist keeps it within --store-mb.
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --requirepass, "${VALKEY_PASSWORD}"]
    volumes: ["responses:/data"]
    restart: unless-stopped

  llama-1: &llama
    image: ghcr.io/ggml-org/llama.cpp:server
    command: [--model, /model.gguf, --host, 0.0.0.0, --port, "8080", --ctx-size, "8192"]
    volumes:
      - type: bind
        source: ${MODEL:?set MODEL to the absolute path of a GGUF file}
        target: /model.gguf
        read_only: true
    restart: unless-stopped
  llama-2: *llama

volumes:
  responses:
