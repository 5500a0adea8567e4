# Set ENSURED_ADMIN_TOKEN and POSTGRES_PASSWORD (letters and digits) first.
#
# Against AWS, with the role's credentials in the environment, as docs/first-apply.md has it:
#   docker compose up
# Against moto, with no guardrails. Buckets need scripts/demo --empty, as plain moto drops a new bucket's tags:
#   ENSURED_CONFIG=/dev/null AWS_ENDPOINT_URL=http://moto:5000 AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing docker compose --profile moto up

services:
  ensured:
    build: .
    restart: unless-stopped
    stop_grace_period: 60s
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ${ENSURED_CONFIG:-./deploy/ensured.toml}:/etc/ensured/ensured.toml:ro
    environment:
      ENSURED_CONFIG: /etc/ensured/ensured.toml
      DATABASE_URL: postgres://ensured:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/ensured
      ENSURED_ADMIN_TOKEN: ${ENSURED_ADMIN_TOKEN:?set ENSURED_ADMIN_TOKEN}
      AWS_REGION: ${AWS_REGION:-us-east-1}
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      AWS_ENDPOINT_URL:
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ensured
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ensured]
      interval: 2s
      retries: 30

  moto:
    image: motoserver/moto:5.2.7
    profiles: [moto]
    environment:
      MOTO_IAM_LOAD_MANAGED_POLICIES: "true"

volumes:
  postgres:
