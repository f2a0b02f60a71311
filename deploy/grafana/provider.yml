apiVersion: 1
providers:
  - name: litsift
    type: file
    options:
      path: /etc/grafana/dashboards
