# Millrace's images: `runtime`, for the servers and mrctl, and `sdk`, which can compile jobs too.
# From the project's root: docker build -f deploy/Dockerfile --target runtime -t millrace .
ARG BASE=debian:12-slim

FROM ${BASE} AS base
COPY deploy/image/satisfy /usr/local/bin/

# Compiles the package, unless DEB names a ready one at the project's root. That is an argument and
# not a stage, because the classic builder runs stages that nothing needs.
FROM base AS package
ARG DEB=
WORKDIR /src
COPY scripts/install-packages scripts/
RUN [ -n "$DEB" ] || scripts/install-packages build package
COPY . .
RUN deploy/image/unpack "$DEB"

FROM base AS runtime
COPY --from=package /out/depends /tmp/
RUN satisfy "$(cat /tmp/depends), mawk, python3, python3-cloudpickle, tini" && rm /tmp/depends \
 && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp millrace \
 && install -d -o millrace -g millrace /var/lib/millrace \
 # A shared folder keeps its host's path, which may lead through here.
 && chmod 755 /root
COPY deploy/image/as-owner deploy/image/health /usr/local/bin/
# Packages from PyPI for Python jobs, with spaces between.
ARG PIP=
RUN [ -z "$PIP" ] || { satisfy "ca-certificates, python3-pip" \
 && pip install --break-system-packages --no-cache-dir $PIP; }
COPY --from=package /out/runtime /
# Tasks may not write there, and each would compile the package again.
RUN python3 -m compileall -q /usr/lib/python3/dist-packages/millrace
USER 10001:10001
EXPOSE 7070 7071
ENTRYPOINT ["tini", "--"]
CMD ["mrctl", "--help"]

FROM runtime AS sdk
USER root
COPY --from=package /out/recommends /tmp/
RUN satisfy "$(cat /tmp/recommends)" && rm /tmp/recommends
COPY --from=package /out/sdk /
USER 10001:10001

# What a build with no --target gives.
FROM runtime
