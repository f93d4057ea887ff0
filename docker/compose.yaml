# docs/deployment.md says how to make docker/.env. No secret has a default.
name: vibes

x-vibes: &vibes
  build: { context: .., dockerfile: docker/Dockerfile }
  image: vibes:local
  pull_policy: build
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  volumes: [data:/data]
  logging: &logging { driver: local }
  environment:
    DATABASE_URL: postgres://vibes:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}@postgres/vibes
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in docker/.env}@redis:6379/0
    VIBES_SECRET_KEY: ${VIBES_SECRET_KEY:?Set VIBES_SECRET_KEY in docker/.env}
    VIBES_VLM_API_KEY: ${VIBES_VLM_API_KEY:?Set VIBES_VLM_API_KEY in docker/.env}
    VIBES_LOG_FORMAT: json
  # Any other setting in it reaches VIBES too.
  env_file: [{ path: .env, required: false }]

x-after-web: &after-web
  <<: *vibes
  depends_on:
    web: { condition: service_healthy } # It migrates the database.

x-gpu: &gpu
  resources:
    reservations:
      devices: [{ driver: nvidia, device_ids: ["${VIBES_GPU:-0}"], capabilities: [gpu] }]

services:
  web:
    <<: *vibes
    command: [serve, --web-only, --host, 0.0.0.0]
    ports: ["${VIBES_LISTEN:-127.0.0.1:8000}:8000"]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 10s
      start_period: 5m

  scheduler:
    <<: *after-web
    command: [scheduler]

  worker-cpu:
    <<: *after-web
    profiles: [cpu]
    command: [worker, --watch-workers, "${WATCH_WORKERS:-1}"]

  worker-gpu:
    <<: *after-web
    profiles: [gpu]
    command: [worker, --watch-workers, "${WATCH_WORKERS:-1}"]
    deploy: *gpu

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: vibes
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    logging: *logging
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, vibes]
      interval: 5s

  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    # It only wakes workers up, so nothing in it needs saving.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set REDIS_PASSWORD in docker/.env}"]
    logging: *logging

  vllm:
    image: vllm/vllm-openai:v0.36.0
    profiles: [vlm]
    restart: unless-stopped
    ipc: host
    entrypoint: [vllm, serve]
    command:
      - ${VLLM_MODEL:-Qwen/Qwen3-VL-8B-Instruct-FP8}
      # By default vLLM takes the whole card. The rest is the detector's.
      - --gpu-memory-utilization=${VLLM_GPU_SHARE:-0.7}
      - --max-model-len=16384
      - --max-num-seqs=8
      - '--limit-mm-per-prompt={"image":4,"video":0}'
      - '--mm-processor-kwargs={"max_pixels":2097152}'
      - '--structured-outputs-config={"backend":"xgrammar","disable_any_whitespace":true}'
    environment:
      VLLM_API_KEY: ${VIBES_VLM_API_KEY:?Set VIBES_VLM_API_KEY in docker/.env}
      VLLM_NO_USAGE_STATS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
    volumes: [vlm-models:/root/.cache/huggingface]
    logging: *logging
    deploy: *gpu

volumes: { data: {}, postgres: {}, vlm-models: {} }
