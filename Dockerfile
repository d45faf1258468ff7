# Any Debian with Node 24 and npm will do.
ARG BASE=docker.io/library/node:24-bookworm-slim

# JavaScript is the same on every architecture, so it is compiled without emulation.
FROM --platform=$BUILDPLATFORM $BASE AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json rolldown.config.ts ./
COPY ports ports
COPY adapters adapters
COPY standins standins
COPY dashboard dashboard
COPY src src
RUN npm run build

FROM $BASE AS dependencies
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# The optional packages hold sharp's binaries, and also a Node for machines that have an old one.
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
 && rm -rf node_modules/node-linux-* node_modules/.bin/node

FROM $BASE
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      bubblewrap ca-certificates git openssh-client socat tini \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && useradd --uid 10001 --no-create-home --home-dir /tmp beavers \
 && install -d -o beavers -g beavers -m 700 /data \
 && ln -s /app/bin/beavers.js /usr/local/bin/beavers
WORKDIR /app
COPY --from=dependencies /app/node_modules node_modules
COPY package.json slack-manifest.json LICENSE ./
COPY bin bin
COPY dashboard/assets dashboard/assets
COPY memory memory
COPY prompts prompts
COPY evals/cases evals/cases
COPY --from=build /app/dist dist

ENV BEAVERS_HOME=/data BEAVERS_HOST=0.0.0.0 BEAVERS_VOLUME=required PORT=8377
USER 10001:10001
VOLUME /data
EXPOSE 8377
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["node", "/app/bin/healthy.js"]
ENTRYPOINT ["tini", "--", "beavers"]
CMD ["serve"]
