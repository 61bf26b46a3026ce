# Build from the project's root: docker build -f docker/Dockerfile -t toricperm .
ARG BASE=debian:bookworm-slim

FROM $BASE AS system
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        4ti2 ca-certificates macaulay2 python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

FROM system AS environment
# Behind a proxy that signs its own certificates, the path of a mounted bundle.
ARG PIP_CERT
COPY pyproject.toml uv.lock README.md LICENSE /source/
COPY backends /source/backends
COPY toricperm /source/toricperm
RUN python3 -m venv /tmp/uv \
    && /tmp/uv/bin/pip install --quiet --no-cache-dir uv==0.14.0 \
    && env ${PIP_CERT:+SSL_CERT_FILE=$PIP_CERT} UV_PROJECT_ENVIRONMENT=/opt/toricperm \
        /tmp/uv/bin/uv sync --project /source --python /usr/bin/python3 \
        --frozen --no-cache --no-dev --no-editable --extra notebook

FROM system
COPY --from=environment /opt/toricperm /opt/toricperm
COPY docs /opt/toricperm/share/docs
COPY examples /opt/toricperm/share/examples
COPY notebooks /opt/toricperm/share/notebooks
COPY docker/compile_kernels.py /opt/toricperm/share/
# numba keys its cache on the CPU, so only kernels for a generic one are found on another machine.
ENV PATH=/opt/toricperm/bin:$PATH \
    HOME=/home/toricperm \
    LANG=C.UTF-8 \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/var/cache/toricperm/numba \
    MPLCONFIGDIR=/var/cache/toricperm/matplotlib
# numba and matplotlib ignore a cache that they cannot write to, and `--user` may name anybody.
RUN HOME=/root python /opt/toricperm/share/compile_kernels.py \
    && chmod -R a+rwX /var/cache/toricperm \
    && useradd --uid 1000 --user-group --no-create-home --shell /bin/bash toricperm \
    && install -d -m 1777 -o toricperm -g toricperm /home/toricperm /data
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["toricperm"]
CMD ["--help"]
