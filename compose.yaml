# A master and three workers on one machine. docs/deploying.md lists the MR_ variables.
#
#   docker compose up --detach
#   docker compose run --rm mrctl submit weather --input data/samples/weather.input.txt --output data/hottest

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  target: runtime
  args:
    BASE: ${MR_BASE:-debian:12-slim}
    DEB: ${MR_DEB:-}
    PIP: ${MR_PIP:-}

# A container's working folder is /, and stands for this one: a path to the shared folder, relative
# or absolute, is the same on both sides.
x-data: &data ${MR_DATA:-./data}:/${MR_DATA:-./data}

# Only its owner matters: that is who the user is.
x-checkout: &checkout ./compose.yaml:/run/checkout:ro

x-service: &service
  image: ${MR_IMAGE:-millrace}
  pull_policy: never
  volumes: [*data, *checkout]
  environment:
    MR_DATA: /${MR_DATA:-./data}
    MR_MASTER: master:7070
    # For S3. Each is passed on if it is set.
    AWS_ENDPOINT_URL:
    AWS_REGION:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_CA_BUNDLE:
    MR_SHARE_AWS_KEYS:
  # as-owner needs these to become the shared folder's owner, and then gives them all up.
  entrypoint: [as-owner]
  user: root
  cap_drop: [ALL]
  cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETPCAP, SETUID]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

services:
  master:
    <<: *service
    build: *build
    command:
      - mr-master
      - --listen=0.0.0.0:7070
      - --http=0.0.0.0:7071
      - --http-advertise=127.0.0.1:${MR_HTTP_PORT:-7071}
      - --state-dir=/var/lib/millrace/master
      - --scratch-dir=/${MR_DATA:-./data}/.millrace/scratch
    ports:
      - 127.0.0.1:${MR_PORT:-7070}:7070
      - 127.0.0.1:${MR_HTTP_PORT:-7071}:7071
    volumes: [*data, *checkout, "state:/var/lib/millrace"]
    healthcheck:
      test: [CMD, health, master, "7071"]
      <<: &health-timing {interval: 3s, timeout: 5s, retries: 5, start_period: 30s}
    restart: unless-stopped

  # A worker spills to its container's own disk. A volume would outlive the container, unnamed.
  worker:
    <<: *service
    command:
      - mr-worker
      - --listen=0.0.0.0:7072
      - --work-dir=/var/lib/millrace
      - --slots=${MR_WORKER_SLOTS:-2}
      - --memory=${MR_WORKER_MEMORY:-1GiB}
    deploy:
      replicas: 3
    depends_on: [master]
    healthcheck:
      test: [CMD, health, worker, "7072"]
      <<: *health-timing
    restart: unless-stopped
    # Time to drain. What a worker still holds after that is done again by the others.
    stop_grace_period: 30s

  mrctl:
    <<: *service
    profiles: [tools]
    build: *build
    entrypoint: [as-owner, mrctl]
    command: [--help]

  # The workers' own Python, for a script on a machine that has another.
  python:
    <<: *service
    profiles: [tools]
    build: *build
    entrypoint: [as-owner, python3]

  # mrctl, with a compiler, CMake and Millrace's headers.
  sdk:
    <<: *service
    profiles: [tools]
    image: ${MR_IMAGE:-millrace}-sdk
    build:
      <<: *build
      target: sdk
    command: [bash]

volumes:
  state:
