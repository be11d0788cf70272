# Build from the repository's root: docker build -f deploy/Dockerfile -t topicwire .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY operators operators
COPY pipeline pipeline
RUN python -m venv /opt/topicwire && /opt/topicwire/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim
COPY --from=build /opt/topicwire /opt/topicwire
RUN useradd --uid 10001 --create-home topicwire
USER 10001
ENV PATH=/opt/topicwire/bin:$PATH \
    NUMBA_CACHE_DIR=/home/topicwire/kernels \
    TOPICWIRE_METRICS_HOST=0.0.0.0 \
    TOPICWIRE_METRICS_PORT=9464
# Compiled for the building machine's CPU. On another kind, the first start compiles again.
RUN python -c "from topicwire.operators.compilation import compile_kernels; compile_kernels()"
EXPOSE 9464
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/healthz')"]
ENTRYPOINT ["topicwire"]
CMD ["run"]
