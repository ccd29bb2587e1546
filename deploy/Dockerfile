# The full image has compilers, for platforms on which a library has no wheel.
FROM python:3.11-trixie AS libraries
RUN python -m venv /opt/eurosent
COPY pyproject.toml constraints.txt /src/
# The libraries have a layer of their own, which a change to the code leaves alone.
RUN cd /src \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && /opt/eurosent/bin/pip install --no-cache-dir -c constraints.txt -r requirements.txt

FROM libraries AS wheel
COPY . /src/
RUN /opt/eurosent/bin/pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /src

FROM python:3.11-slim-trixie
# curl is for the health checks, and socat for the dashboard's port.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl socat \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home eurosent \
    && install --directory --owner 10001 /history
COPY --from=libraries /opt/eurosent /opt/eurosent
COPY --from=wheel /wheel /wheel
RUN /opt/eurosent/bin/pip install --no-cache-dir --no-deps --no-index /wheel/*.whl

ENV PATH=/opt/eurosent/bin:$PATH \
    NUMBA_CACHE_DIR=/home/eurosent/kernels \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/eurosent
# Compile the kernels now. On another kind of processor they are compiled again at start.
RUN echo '{"id": "1", "time": "2020-01-01T00:00:00Z", "text": "Euro area output grows"}' \
    | eurosent replay - --out first-run \
    && rm -r first-run

ENTRYPOINT ["eurosent"]
CMD ["--help"]
