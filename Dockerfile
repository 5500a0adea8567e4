FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
# A release puts the provider's packages for all platforms there.
RUN mkdir -p packages && cargo install --locked --path . --root /usr/local

FROM debian:trixie-slim
# postgresql-client has pg_dump and pg_restore 17, which cannot read a newer server.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 ensured
COPY --from=build /usr/local/bin/ensured /usr/local/bin/ensured
COPY --from=build /source/packages /usr/local/share/ensured/packages
# By number, as Kubernetes cannot tell that a name is not root.
USER 10001
# The image has no Postgres of its own: set DATABASE_URL and ENSURED_ADMIN_TOKEN.
ENV ENSURED_LISTEN=0.0.0.0:8080 ENSURED_PROVIDER_DIR=/usr/local/share/ensured/packages
EXPOSE 8080
# The certificate is for the service's name, and not for loopback.
HEALTHCHECK --interval=10s CMD curl --fail --silent --insecure "http${ENSURED_TLS_CERT:+s}://127.0.0.1:${ENSURED_LISTEN##*:}/readyz"
ENTRYPOINT ["ensured"]
CMD ["serve"]
