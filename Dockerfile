# A server for a class. docs/classroom.md says how to run it, and how much memory it needs.
FROM python:3.14-slim

# Which build of torch to take, as uv names them. The one for a CPU saves about 3 GB.
ARG TORCH=cpu
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir uv \
 && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH" -r requirements.txt
COPY . .
RUN uv pip install --system --no-cache --compile-bytecode -r requirements.txt .

RUN useradd --create-home --uid 1000 explorer && install -d -o explorer /data
USER 1000
ENV HOME=/home/explorer W2V_EXPLORER_HOME=/data/workspace NUMBA_CACHE_DIR=/data/compiled
VOLUME /data
EXPOSE 7860
HEALTHCHECK --start-period=60s \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://localhost:7860/_stcore/health')"]
CMD ["w2v-explorer", "serve", "--shared", "--port=7860"]
