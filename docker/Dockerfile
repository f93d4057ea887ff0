# One image for web, scheduler and workers. On x86-64, PyTorch's wheels carry CUDA, so it serves the GPU worker too.
FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 VIBES_DATA_DIR=/data HF_HOME=/data/models/hub
WORKDIR /app
COPY requirements.txt .
# --no-deps: the list is complete, and swaps OpenCV for its headless build.
RUN pip install --no-deps --requirement requirements.txt
COPY . .
RUN pip install --no-deps --no-build-isolation . \
    && useradd --create-home --uid 1000 vibes \
    && install --directory --owner vibes --mode 700 /data

USER vibes
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["vibes"]
CMD ["serve", "--host", "0.0.0.0"]
