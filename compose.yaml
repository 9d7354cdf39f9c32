# Recall behind Caddy, which gets the certificate. docs/deployment.md has the first steps.
name: recall

services:
  recall:
    build: .
    init: true
    restart: unless-stopped
    environment:
      # Believe the client's address that Caddy forwards. So never publish this service's port.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      - diary:/data
      # For `recall backup setup /backup`: a synced folder that user 1000 can write.
      # - /srv/recall-backup:/backup
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  caddy:
    image: caddy:2
    user: "65534:65534"
    command: [caddy, reverse-proxy, --from, "${RECALL_DOMAIN:?Put the public host name in .env}", --to, "recall:3000"]
    restart: unless-stopped
    depends_on:
      recall:
        condition: service_healthy
    ports: ["80:80", "443:443"]
    volumes:
      # Its own, so that what faces the internet cannot read the diary.
      - certificates:/data
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]

volumes:
  diary:
  certificates:
