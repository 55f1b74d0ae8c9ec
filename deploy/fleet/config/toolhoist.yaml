# The fleet's config. After a change, have every replica reload it:
#
#   docker compose -f deploy/fleet/compose.yaml kill --signal HUP toolhoist
keys:
  # Each replica counts these limits for itself.
  rover-1: {key_env: ROVER_1_KEY, models: [voice], max_requests: 4, requests_per_minute: 120}
  rover-2: {key_env: ROVER_2_KEY, models: [voice], max_requests: 4, requests_per_minute: 120}
models:
  voice: {backend: ["http://llama-1:8080", "http://llama-2:8080"]}
