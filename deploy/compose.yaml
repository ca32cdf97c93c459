# A cluster on one machine. From this folder:
#
#   docker compose up --detach --scale worker=4
#   docker compose run --rm client submit run --bfile demo/cohort --pheno demo/traits.tsv \
#       --pheno-name trait --covar-name age,sex --out /results/demo
#
# For your own files, set FINELOCI_DATA, FINELOCI_RESULTS and FINELOCI_USER: see docs/deploy.md.

x-fineloci: &fineloci
  image: ${FINELOCI_IMAGE:-fineloci}
  pull_policy: never
  user: ${FINELOCI_USER:-65532:65532}
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

services:
  # Builds the image, and simulates the demo cohort into a volume of its own.
  demo:
    <<: *fineloci
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        BUILD_IMAGE: ${BUILD_IMAGE:-rust:1.100-bookworm}
        RUNTIME_IMAGE: ${RUNTIME_IMAGE:-scratch}
    command: simulate --out /data/demo --overwrite
    network_mode: none
    volumes:
      - demo:/data

  coordinator:
    <<: *fineloci
    command: >
      coordinator --state /state/coordinator --data-root /data
      --listen 0.0.0.0:50051 --advertise coordinator --worker-access /join/worker.toml
    environment: [FINELOCI_JOBS, FINELOCI_LOG_LEVEL, FINELOCI_WORKER_TIMEOUT]
    restart: unless-stopped
    depends_on:
      demo: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, fineloci, workers, --access, /state/coordinator/access.toml]
      interval: 10s
    volumes:
      - ${FINELOCI_DATA:-demo}:/data:ro
      - state:/state
      - join:/join
      - /tmp

  # Workers see their own token, and nothing of the coordinator's state.
  worker:
    <<: *fineloci
    command: >
      worker --access /join/worker.toml
      --threads ${FINELOCI_WORKER_THREADS:-2} --memory ${FINELOCI_WORKER_MEMORY:-2G}
    environment: [FINELOCI_LOG_LEVEL]
    restart: unless-stopped
    depends_on: [coordinator]
    volumes:
      - ${FINELOCI_DATA:-demo}:/data:ro
      - join:/join:ro
      # Decoded PGEN, BGEN and VCF genotypes, on disk.
      - /tmp

  # Runs any command: submit, jobs, status, cancel, results, remove or workers.
  client:
    <<: *fineloci
    profiles: [client]
    init: true
    environment:
      FINELOCI_ACCESS: /state/coordinator/access.toml
    working_dir: /data
    volumes:
      - ${FINELOCI_DATA:-demo}:/data:ro
      - ${FINELOCI_RESULTS:-results}:/results
      - state:/state:ro
      - /tmp

volumes:
  demo:
  join:
  results:
  state:
