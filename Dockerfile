FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 \
        fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --system --create-home --home-dir /data eldfall

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[pictures]"

USER eldfall
ENV ELDFALL_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["eldfall", "serve", "--host", "0.0.0.0"]
