# Build from the repository's root: docker build -f deploy/Dockerfile -t assay .
FROM python:3.12-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/assay \
 && /opt/assay/bin/pip install --no-cache-dir -c /source/requirements.lock /source

FROM python:3.12-slim-bookworm
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap git \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home assay
COPY --from=build /opt/assay /opt/assay
USER assay
WORKDIR /home/assay
ENV PATH=/opt/assay/bin:$PATH ASSAY_HOME=/home/assay/data PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["assay"]
CMD ["serve", "--host", "0.0.0.0"]
