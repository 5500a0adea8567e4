FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 ensured
COPY --from=build /usr/local/bin/ensured /usr/local/bin/ensured
USER ensured
# The image has no Postgres of its own: set DATABASE_URL and ENSURED_ADMIN_TOKEN.
ENV ENSURED_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["ensured"]
CMD ["serve"]
