# Adds PostgreSQL to compose.yaml. See docs/hosts.md.
services:
  site:
    environment:
      DATABASE_URL: postgres://eldfall@database/eldfall
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... in the file .env}
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: eldfall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "eldfall"]
      interval: 5s
      retries: 12
    volumes:
      - database:/var/lib/postgresql/data

volumes:
  database:
