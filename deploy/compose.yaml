# Copy env.example to .env, fill it in, then: docker compose up --build
name: assay

x-assay: &assay
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://assay:${POSTGRES_PASSWORD:?set it in .env}@postgres/assay
    CELERY_BROKER_URL: redis://redis:6379/0
    ASSAY_SECRET_KEY: ${ASSAY_SECRET_KEY:?set it in .env}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *assay
    # Loopback only: your TLS proxy is the way in.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
  worker:
    <<: *assay
    command: [worker]
    # A worker that is told to stop waits for the model calls that it has in flight.
    stop_grace_period: 10m
    deploy:
      replicas: 2
  scheduler:
    <<: *assay
    command: [scheduler]
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, assay]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs are rows in PostgreSQL, so Redis has nothing to keep.
    command: [redis-server, --save, ""]

volumes:
  database:
