FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY requirements.lock .
RUN python -m venv /opt/leafcheck \
    && /opt/leafcheck/bin/pip install --no-cache-dir --requirement requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY models models
RUN /opt/leafcheck/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/leafcheck /opt/leafcheck
# matplotlib needs a folder to write in, and /dev/shm is one even under a read-only root.
ENV PATH=/opt/leafcheck/bin:$PATH \
    LEAFCHECK_HOST=0.0.0.0 \
    MPLCONFIGDIR=/dev/shm/matplotlib \
    PYTHONDONTWRITEBYTECODE=1
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=15s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('LEAFCHECK_PORT') or os.getenv('PORT') or 8000), timeout=2); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["leafcheck"]
CMD ["serve"]
