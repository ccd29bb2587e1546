# As in Prometheus, a rule fires for each series that its query returns. The first four are
# those of ../../../prometheus/rules.yml, and a test keeps them the same.
apiVersion: 1
groups:
  - orgId: 1
    name: eurosent
    folder: eurosent
    interval: 1m
    rules:
      - uid: eurosent-shift
        title: SentimentShift
        condition: B
        for: 0s
        noDataState: OK
        execErrState: KeepLast
        labels: {raised_by: watcher, severity: warning}
        annotations:
          summary: The tone of {{ $labels.topic }} has shifted to the {{ $labels.direction }} side.
          runbook: docs/runbook.md#sentimentshift
        data:
          - refId: A
            datasourceUid: prometheus
            relativeTimeRange: {from: 600, to: 0}
            model:
              refId: A
              instant: true
              expr: >-
                max by (topic, direction) (last_over_time(eurosent_alert_active{kind="tone"}[5m]))
          - refId: B
            datasourceUid: __expr__
            model: {refId: B, type: math, expression: is_number($A)}

      # This one also fires when Prometheus is down.
      - uid: eurosent-silent
        title: PipelineSilent
        condition: B
        for: 5m
        noDataState: OK
        execErrState: Alerting
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: Nothing is reaching the store, so no shift can be noticed.
          runbook: docs/runbook.md#pipelinesilent
        data:
          - refId: A
            datasourceUid: prometheus
            relativeTimeRange: {from: 600, to: 0}
            model:
              refId: A
              instant: true
              expr: >-
                absent(time() - max(eurosent_last_commit_seconds) < 120)
          - refId: B
            datasourceUid: __expr__
            model: {refId: B, type: math, expression: is_number($A)}

      - uid: eurosent-lagging
        title: PipelineLagging
        condition: B
        for: 10m
        noDataState: OK
        execErrState: KeepLast
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: The pipeline is behind, so alerts will come late.
          runbook: docs/runbook.md#pipelinelagging
        data:
          - refId: A
            datasourceUid: prometheus
            relativeTimeRange: {from: 600, to: 0}
            model:
              refId: A
              instant: true
              expr: >-
                max(sum by (service) (eurosent_consumer_lag_records)) > 20000
                or histogram_quantile(0.5, sum by (le) (rate(eurosent_delay_seconds_bucket[5m]))) > 60
                or time() - max(eurosent_closed_to_seconds) > 2400
          - refId: B
            datasourceUid: __expr__
            model: {refId: B, type: math, expression: is_number($A)}

      - uid: eurosent-lost
        title: PostsLost
        condition: B
        for: 0s
        noDataState: OK
        execErrState: KeepLast
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: Kafka has deleted posts that were never counted.
          runbook: docs/runbook.md#postslost
        data:
          - refId: A
            datasourceUid: prometheus
            relativeTimeRange: {from: 600, to: 0}
            model:
              refId: A
              instant: true
              expr: >-
                time() - max(eurosent_last_loss_seconds) < 3600
          - refId: B
            datasourceUid: __expr__
            model: {refId: B, type: math, expression: is_number($A)}

      # There is no Alertmanager, so the other rules are passed on from here, with their labels.
      - uid: eurosent-prometheus
        title: PrometheusRule
        condition: B
        for: 0s
        noDataState: OK
        execErrState: KeepLast
        annotations:
          summary: The rule {{ $labels.rule }} is firing in Prometheus.
          runbook: docs/runbook.md#prometheusrule
        data:
          - refId: A
            datasourceUid: prometheus
            relativeTimeRange: {from: 600, to: 0}
            model:
              refId: A
              instant: true
              expr: >-
                max without (alertname, alertstate) (label_replace(
                ALERTS{alertstate="firing", alertname!~"SentimentShift|PipelineSilent|PipelineLagging|PostsLost"},
                "rule", "$1", "alertname", "(.+)"))
          - refId: B
            datasourceUid: __expr__
            model: {refId: B, type: math, expression: is_number($A)}
