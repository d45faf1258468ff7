name: Ship

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

# One run of main at a time and in order, so that no deploy overlaps or overtakes another.
concurrency:
  group: ship-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Let the sandbox make namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build, lint, type check and test
        run: .ci/run
      - name: Make a change in the container
        env:
          BEAVERS_TEST_IMAGE: localhost/beavers:local
        run: |
          docker compose build
          npx vitest run test/operating/container.test.ts

  image:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    outputs:
      digest: ${{ steps.push.outputs.digest }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Name the image, in lower case
        run: echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - id: push
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}:${{ github.sha }}
          push: true

  deploy:
    if: vars.DEPLOY_TARGET != ''
    needs: image
    runs-on: ubuntu-24.04
    # The drain alone may take 35 minutes.
    timeout-minutes: 60
    environment: production
    steps:
      - name: Deploy the digest
        env:
          DIGEST: ${{ needs.image.outputs.digest }}
          TARGET: ${{ vars.DEPLOY_TARGET }}
          KNOWN_HOSTS: ${{ vars.DEPLOY_KNOWN_HOSTS }}
          KEY: ${{ secrets.DEPLOY_KEY }}
        run: |
          umask 077
          cd "$RUNNER_TEMP"
          printf '%s\n' "${KEY:?Set the secret DEPLOY_KEY.}" | tr -d '\r' >key
          printf '%s\n' "${KNOWN_HOSTS:?Set the variable DEPLOY_KNOWN_HOSTS.}" | tr -d '\r' >known_hosts
          ssh -T -F none -i key -o IdentitiesOnly=yes -o BatchMode=yes -o ServerAliveInterval=30 \
            -o StrictHostKeyChecking=yes -o UserKnownHostsFile=known_hosts -o GlobalKnownHostsFile=none \
            -- "$TARGET" "$DIGEST"
