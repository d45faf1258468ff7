# See docs/deploying.md.
services:
  beavers:
    image: ${BEAVERS_IMAGE:-localhost/beavers:local}
    build: .
    restart: unless-stopped
    # Above `[operating] drain_minutes`, which lets a running change finish.
    stop_grace_period: 35m
    ports:
      - 127.0.0.1:${BEAVERS_PORT:-8377}:8377
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges
      # The sandbox makes namespaces, mounts inside them, and mounts its own /proc. The defaults forbid one each.
      - seccomp=deploy/seccomp.json
      - apparmor=unconfined
      - systempaths=unconfined
    logging:
      driver: json-file
      options:
        max-size: 20m

volumes:
  data:
