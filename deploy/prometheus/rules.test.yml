# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: two aggregators raise one alert of each kind, which outlasts a restart and then ends
    interval: 1m
    input_series:
      - series: eurosent_alert_active{instance="a", kind="tone", topic="gr", direction="negative"}
        values: &episode _ _ 1+0x3 stale _ _ 1+0x3 stale
      - series: eurosent_alert_active{instance="b", kind="tone", topic="gr", direction="negative"}
        values: *episode
      - series: eurosent_alert_active{instance="a", kind="surge", topic="ecb"}
        values: *episode
      - series: eurosent_alert_active{instance="a", kind="silence", topic="all", source="x"}
        values: *episode
    alert_rule_test:
      - {eval_time: 1m, alertname: SentimentShift}
      - eval_time: 2m
        alertname: SentimentShift
        exp_alerts: &shift
          - exp_labels: {topic: gr, direction: negative, raised_by: watcher, severity: warning}
            exp_annotations:
              summary: The tone of gr has shifted to the negative side.
              runbook: docs/runbook.md#sentimentshift
      - {eval_time: 8m, alertname: SentimentShift, exp_alerts: *shift}
      - eval_time: 2m
        alertname: VolumeSurge
        exp_alerts:
          - exp_labels: {topic: ecb, raised_by: watcher, severity: warning}
            exp_annotations:
              summary: There are far more stories on ecb than usual.
              runbook: docs/runbook.md#volumesurge
      - eval_time: 2m
        alertname: SourceSilent
        exp_alerts:
          - exp_labels: {source: x, raised_by: watcher, severity: warning}
            exp_annotations:
              summary: Nothing is coming from x.
              runbook: docs/runbook.md#sourcesilent
      - {eval_time: 18m, alertname: SentimentShift}
      - {eval_time: 18m, alertname: VolumeSurge}
      - {eval_time: 18m, alertname: SourceSilent}

  - name: bad news, a lost replica, a short outage and a few rejects page nobody
    interval: 1m
    input_series:
      - {series: 'eurosent_tone{window="1h", topic="all"}', values: -0.9+0x60}
      - {series: 'up{job="collector"}', values: 1+0x20 0 0 0 1+0x36}
      - {series: 'up{job="processor", instance="a"}', values: 1+0x60}
      - {series: 'up{job="processor", instance="b"}', values: 0+0x60}
      - {series: 'up{job="aggregator"}', values: 1+0x60}
      - {series: eurosent_store_up, values: 1+0x20 0 1+0x38}
      - {series: eurosent_last_commit_seconds, values: 0+60x20 1200+0x2 1440+60x36}
      - {series: eurosent_closed_to_seconds, values: -1800+60x60}
      - {series: 'eurosent_consumer_lag_records{service="processor"}', values: 9+0x20 90000+0x4 9+0x34}
      - {series: 'eurosent_source_up{source="x"}', values: 1+0x20 0+0x9 1+0x29}
      - {series: 'eurosent_commit_failures_total{service="processor"}', values: 0+0x20 9+9x3 36+0x35}
      - {series: eurosent_posts_read_total, values: 0+1x60}
      - {series: 'eurosent_posts_accounted_total{outcome="rejected"}', values: 0+0x20 9+0x39}
      - {series: eurosent_outbox_messages, values: 0+0x20 1+0x4 0+0x34}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])'}

  - name: the collector is gone, and the aggregator serves old numbers
    interval: 1m
    input_series:
      - {series: 'up{job="collector"}', values: 1+0x10 stale}
      - {series: 'up{job="processor"}', values: 1+0x60}
      - {series: 'up{job="aggregator"}', values: 1+0x60}
      - {series: eurosent_last_commit_seconds, values: 0+60x10 600+0x49}
    alert_rule_test:
      - {eval_time: 15m, alertname: PipelineSilent}
      - eval_time: 17m
        alertname: PipelineSilent
        exp_alerts: &silent
          - exp_labels: {raised_by: monitoring, severity: critical}
            exp_annotations:
              summary: Nothing is reaching the store, so no shift can be noticed.
              runbook: docs/runbook.md#pipelinesilent
      - eval_time: 17m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: {service: collector, raised_by: monitoring, severity: critical}
            exp_annotations:
              summary: No collector is answering.
              runbook: docs/runbook.md#servicedown

  - name: Redis is gone, and the store's series with it
    interval: 1m
    input_series:
      - {series: eurosent_store_up, values: 1+0x10 0+0x20}
      - {series: eurosent_last_commit_seconds, values: 0+60x10 stale}
      - {series: 'eurosent_commit_failures_total{service="aggregator"}', values: 0+0x10 60+60x20}
    alert_rule_test:
      - {eval_time: 17m, alertname: PipelineSilent, exp_alerts: *silent}
      - eval_time: 13m
        alertname: StoreDown
        exp_alerts:
          - exp_labels: {raised_by: monitoring, severity: critical}
            exp_annotations:
              summary: An aggregator cannot read Redis.
              runbook: docs/runbook.md#storedown
      - eval_time: 22m
        alertname: CommitsFailing
        exp_alerts:
          - exp_labels: {service: aggregator, raised_by: monitoring, severity: warning}
            exp_annotations:
              summary: The aggregator keeps failing to save its work.
              runbook: docs/runbook.md#commitsfailing

  - name: records pile up, over two replicas
    interval: 1m
    input_series:
      - {series: 'eurosent_consumer_lag_records{service="processor", instance="a"}', values: 15000+0x20}
      - {series: 'eurosent_consumer_lag_records{service="processor", instance="b"}', values: 15000+0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PipelineLagging}
      - eval_time: 10m
        alertname: PipelineLagging
        exp_alerts: &lagging
          - exp_labels: {raised_by: monitoring, severity: critical}
            exp_annotations:
              summary: The pipeline is behind, so alerts will come late.
              runbook: docs/runbook.md#pipelinelagging

  - name: posts take minutes to reach Redis
    interval: 1m
    input_series:
      - {series: 'eurosent_delay_seconds_bucket{le="60.0"}', values: 0+1x20}
      - {series: 'eurosent_delay_seconds_bucket{le="300.0"}', values: 0+9x20}
      - {series: 'eurosent_delay_seconds_bucket{le="+Inf"}', values: 0+9x20}
    alert_rule_test:
      - {eval_time: 12m, alertname: PipelineLagging, exp_alerts: *lagging}

  - name: one stuck partition keeps the buckets from closing
    interval: 1m
    input_series:
      - {series: eurosent_closed_to_seconds, values: 0+0x60}
    alert_rule_test:
      - {eval_time: 45m, alertname: PipelineLagging}
      - {eval_time: 52m, alertname: PipelineLagging, exp_alerts: *lagging}

  - name: a failing source is reported unless the watcher has done so
    interval: 1m
    input_series:
      - {series: 'eurosent_source_up{source="x"}', values: 0+0x40}
      - {series: 'eurosent_source_up{source="feeds"}', values: 0+0x40}
      - {series: 'eurosent_alert_active{kind="silence", source="feeds"}', values: _x20 1+0x20}
    alert_rule_test:
      - eval_time: 30m
        alertname: SourceDown
        exp_alerts:
          - exp_labels: {source: x, raised_by: monitoring, severity: warning}
            exp_annotations:
              summary: The source x is failing.
              runbook: docs/runbook.md#sourcedown

  - name: a tenth of the posts are rejected, and a webhook refuses
    interval: 1m
    input_series:
      - {series: eurosent_posts_read_total, values: 0+100x40}
      - {series: 'eurosent_posts_accounted_total{outcome="rejected"}', values: 0+10x40}
      - {series: eurosent_outbox_messages, values: 1+0x40}
    alert_rule_test:
      - eval_time: 20m
        alertname: ManyRejects
        exp_alerts:
          - exp_labels: {raised_by: monitoring, severity: warning}
            exp_annotations:
              summary: Over 5% of the last hour's posts could not be read.
              runbook: docs/runbook.md#manyrejects
      - eval_time: 30m
        alertname: DeliveryStuck
        exp_alerts:
          - exp_labels: {raised_by: monitoring, severity: critical}
            exp_annotations:
              summary: Alert messages have been waiting to be sent for half an hour.
              runbook: docs/runbook.md#deliverystuck

  - name: a loss pages at once, and for an hour
    interval: 1m
    input_series:
      - {series: 'eurosent_last_loss_seconds{instance="a"}', values: _x10 600+0x70}
      - {series: 'eurosent_last_loss_seconds{instance="b"}', values: _x10 600+0x70}
    alert_rule_test:
      - {eval_time: 9m, alertname: PostsLost}
      - eval_time: 10m
        alertname: PostsLost
        exp_alerts:
          - exp_labels: {raised_by: monitoring, severity: critical}
            exp_annotations:
              summary: Kafka has deleted posts that were never counted.
              runbook: docs/runbook.md#postslost
      - {eval_time: 71m, alertname: PostsLost}
