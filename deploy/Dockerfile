# Build from the repository's root: docker build -f deploy/Dockerfile -t assay .
ARG BASE=docker.io/library/debian:trixie-slim

FROM $BASE AS base
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git python3-venv \
 && rm -rf /var/lib/apt/lists/*

FROM base AS build
COPY . /source
RUN python3 -m venv /opt/assay \
 && /opt/assay/bin/pip install --no-cache-dir -c /source/requirements.lock /source

FROM base
# What packs' checks run on, besides Python. Go is golang-go, and Rust is cargo with gcc and libc6-dev.
ARG TOOLS="nodejs npm"
RUN apt-get update \
 && apt-get install -y --no-install-recommends $TOOLS \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home assay \
 && install -d -o assay -g assay -m 700 /home/assay/data
# A repository that is mounted here belongs to another user, so git would refuse to read it.
RUN git config --system --add safe.directory /repo \
 && git config --system --add safe.directory '/repo/*'
COPY --from=build /opt/assay /opt/assay
USER assay
WORKDIR /home/assay
ENV PATH=/opt/assay/bin:$PATH ASSAY_HOME=/home/assay/data PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["assay"]
CMD ["serve", "--host", "0.0.0.0"]
