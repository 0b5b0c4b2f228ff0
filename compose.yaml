# The site behind Caddy, which gets and renews its certificate. See docs/hosts.md.
name: eldfall

services:
  site:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 40s
    env_file:
      - path: .env
        format: raw # or Compose would expand a $ in a password
    environment:
      ELDFALL_URL: https://${ELDFALL_NAME:?Put ELDFALL_NAME=your.site.name in the file .env}
    volumes:
      - data:/data

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      ELDFALL_NAME: ${ELDFALL_NAME}
    ports:
      - "80:80"
      - "443:443"
      - "443:443/udp" # Caddy offers browsers HTTP/3
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

networks:
  default:
    # Otherwise Docker relays IPv6 visitors from one address, and they share every rate limit.
    enable_ipv6: true

volumes:
  data:
  certificates:
