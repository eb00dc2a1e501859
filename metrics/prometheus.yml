# Scrapes the job of: oriel run -n 4 --metrics-port 9464 ...
# On a cluster, list each node with one port for each of its ranks, and set ORIEL_METRICS_ADDRESS.
scrape_configs:
  - job_name: oriel
    scrape_interval: 5s
    static_configs:
      - targets:
          - 127.0.0.1:9464
          - 127.0.0.1:9465
          - 127.0.0.1:9466
          - 127.0.0.1:9467
