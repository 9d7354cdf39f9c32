FROM python:3.13-slim-trixie AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/recall \
    && /opt/recall/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt '.[pdf]'

FROM python:3.13-slim-trixie
# The font is for emoji in the book.
# With no home but the volume, a backup folder such as ~/backup is refused, and cannot vanish with the container.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /data recall \
    && install -d -o recall -g recall -m 700 /data
COPY --from=build /opt/recall /opt/recall
ENV PATH=/opt/recall/bin:$PATH RECALL_HOME=/data
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3000); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["recall"]
# Without --require-auth, a first start would put a key in the container's log.
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "3000", "--require-auth"]
