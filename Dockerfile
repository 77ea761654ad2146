FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/coneloop \
    && /opt/coneloop/bin/pip install --no-cache-dir --constraint requirements.txt ".[s3]"

FROM python:3.11-slim
COPY --from=build /opt/coneloop /opt/coneloop
RUN useradd --uid 1000 --create-home coneloop && install -d -o coneloop -m 700 /data
ENV PATH=/opt/coneloop/bin:$PATH CONELOOP_DATA=/data PYTHONUNBUFFERED=1
USER coneloop
VOLUME /data
EXPOSE 8000
CMD ["coneloop", "serve", "--host", "0.0.0.0"]
