# One container:     docker compose up
# Replicas + nginx:  docker compose --profile scale up nginx
x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 60s

x-leafcheck: &leafcheck
  <<: *locked-down
  build: .
  mem_limit: 2g
  environment:
    LEAFCHECK_API_KEY: ${LEAFCHECK_API_KEY:-}
    LEAFCHECK_CORS_ORIGINS: ${LEAFCHECK_CORS_ORIGINS:-}
    LEAFCHECK_ROOT_PATH: ${LEAFCHECK_ROOT_PATH:-}
    LEAFCHECK_FEEDBACK_MAX_MB: ${LEAFCHECK_FEEDBACK_MAX_MB:-}
    # On the host, these three are paths. Each is mounted below, and used only if it is set.
    LEAFCHECK_MODEL: ${LEAFCHECK_MODEL:+/model}
    LEAFCHECK_CALIBRATION: ${LEAFCHECK_CALIBRATION:+/calibration.json}
    LEAFCHECK_FEEDBACK_DIR: ${LEAFCHECK_FEEDBACK_DIR:+/feedback}
  volumes:
    - type: bind
      source: ${LEAFCHECK_MODEL:-./models}
      target: /model
      read_only: true
    - type: bind
      source: ${LEAFCHECK_CALIBRATION:-./models/calibration.json}
      target: /calibration.json
      read_only: true
    - type: bind
      source: ${LEAFCHECK_FEEDBACK_DIR:-/dev/null}
      target: /feedback

services:
  leafcheck:
    <<: *leafcheck
    ports: ["${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_PORT:-8000}:8000"]

  replica:
    <<: *leafcheck
    profiles: [scale]
    cpus: ${REPLICA_CPUS:-1}
    deploy:
      replicas: ${REPLICAS:-2}

  nginx:
    <<: *locked-down
    profiles: [scale]
    image: nginx:1.28-alpine
    user: "101:101"
    entrypoint: [nginx, -e, stderr, -g, "daemon off;"]
    tmpfs: ["/tmp:size=1g,mode=1777"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports: ["${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_PORT:-8000}:8080"]
    depends_on:
      replica:
        condition: service_healthy
        restart: true
