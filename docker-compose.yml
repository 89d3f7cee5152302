# Tailwise for a firm, on one machine. See docs/deployment.md.

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # This driver rotates its files.
  logging: {driver: local}

x-tailwise: &tailwise
  <<: *service
  build: .
  # Python as process 1 would ignore SIGTERM while it starts, and leave orphans unreaped.
  init: true
  stop_grace_period: 30s

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 2m

# Takes a port and a path. The image has no curl, and urllib would go through an HTTP_PROXY.
x-probe: &probe |
  import http.client, sys
  server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
  server.request("GET", sys.argv[2])
  sys.exit(server.getresponse().read() not in (b'ok', b'{"status":"ok"}'))

services:
  web:
    <<: *tailwise
    environment:
      TAILWISE_DATABASE_URL: postgresql://tailwise@database:5432/tailwise
      # Outside the URL, any character is safe.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env, as in .env.example}
      TAILWISE_DASK_SCHEDULER: tcp://scheduler:8786
      # A proxy on this machine arrives from the gateway of `edge`, not from 127.0.0.1.
      TAILWISE_TRUSTED_PROXIES: ${TAILWISE_TRUSTED_PROXIES:-192.168.255.0/28}
      # Each of these is passed on if it is set.
      TAILWISE_PUBLIC_URL:
      TAILWISE_OIDC_ISSUER:
      TAILWISE_OIDC_CLIENT_ID:
      TAILWISE_OIDC_CLIENT_SECRET:
      TAILWISE_OIDC_ADMIN_GROUPS:
      TAILWISE_OIDC_ANALYST_GROUPS:
      TAILWISE_OIDC_VIEWER_GROUPS:
      TAILWISE_OIDC_GROUPS_CLAIM:
      TAILWISE_OIDC_SCOPES:
      TAILWISE_OIDC_TOKEN_DAYS:
      TAILWISE_MAX_UPLOAD_BYTES:
      TAILWISE_MAX_UNPACKED_BYTES:
      TAILWISE_MAX_ROWS:
      TAILWISE_MAX_COLUMNS:
      TAILWISE_MAX_LIVE_BYTES:
      TAILWISE_MAX_WHAT_IF_SECONDS:
      TAILWISE_MAX_RUN_MEMORY_BYTES:
    # It speaks plain HTTP, so other machines should reach it through a TLS proxy.
    ports: ["${TAILWISE_PUBLISH:-127.0.0.1:8050}:8050"]
    networks: [edge, database, cluster]
    volumes: ["home:/var/lib/tailwise"]
    depends_on:
      database: {condition: service_healthy}
      scheduler: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *probe, "8050", /api/health]

  database:
    <<: *service
    image: postgres:17
    user: postgres
    # An error's detail would quote a row in the log.
    command: [postgres, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: tailwise
      POSTGRES_DB: tailwise
      POSTGRES_PASSWORD: *password
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    stop_grace_period: 1m
    healthcheck:
      <<: *checks
      # Over TCP, since the server that sets up a new volume answers on the socket file before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, tailwise]

  scheduler:
    <<: *tailwise
    command: dask scheduler --host scheduler --port 8786 --no-dashboard --dashboard-address 127.0.0.1:8787
    networks: [cluster]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *probe, "8787", /health]

  worker:
    <<: *tailwise
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:8788
    deploy:
      replicas: ${TAILWISE_WORKERS:-2}
    networks: [cluster]
    depends_on:
      scheduler: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *probe, "8788", /health]

networks:
  # Fixed, so that its gateway can be trusted as the proxy. Only `web` is on it.
  edge:
    ipam:
      config:
        - subnet: ${TAILWISE_SUBNET:-192.168.255.0/28}
  database: {internal: true}
  # Whoever reaches a Dask scheduler can run code on it.
  cluster: {internal: true}

volumes:
  home:
  database:
