# Build from the repository's root: docker build -f deploy/Dockerfile -t topicwire .
FROM python:3.15-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY operators operators
COPY pipeline pipeline
RUN python -m venv /opt/topicwire \
    && /opt/topicwire/bin/pip install --no-cache-dir --constraint constraints.txt ".[registry]"
COPY deploy/image /opt/topicwire/image
RUN /opt/topicwire/image/compile-kernels

FROM python:3.15-slim
RUN useradd --uid 10001 --no-create-home topicwire
COPY --from=build /opt/topicwire /opt/topicwire
USER 10001
# The launcher comes first, so that `docker exec` and `kubectl exec` get the compiled kernels too.
ENV PATH=/opt/topicwire/image:/opt/topicwire/bin:$PATH \
    TOPICWIRE_METRICS_HOST=0.0.0.0 \
    TOPICWIRE_METRICS_PORT=9464
EXPOSE 9464
HEALTHCHECK CMD ["python", "-c", "import http.client, os; \
    probe = http.client.HTTPConnection('127.0.0.1', int(os.environ['TOPICWIRE_METRICS_PORT'])); \
    probe.request('GET', '/healthz'); raise SystemExit(probe.getresponse().status != 200)"]
ENTRYPOINT ["topicwire"]
CMD ["run"]
