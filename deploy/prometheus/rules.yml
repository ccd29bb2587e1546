# Every aggregator exports the same numbers for the store, so those are combined with max.
groups:
  # The watcher decides; these only repeat it, so that every channel tells the same story.
  # Looking back five minutes keeps an alert on while an aggregator restarts.
  - name: watcher
    rules:
      - alert: SentimentShift
        expr: max by (topic, direction) (last_over_time(eurosent_alert_active{kind="tone"}[5m]))
        labels: {raised_by: watcher, severity: warning}
        annotations:
          summary: The tone of {{ $labels.topic }} has shifted to the {{ $labels.direction }} side.
          runbook: docs/runbook.md#sentimentshift

      - alert: VolumeSurge
        expr: max by (topic) (last_over_time(eurosent_alert_active{kind="surge"}[5m]))
        labels: {raised_by: watcher, severity: warning}
        annotations:
          summary: There are far more stories on {{ $labels.topic }} than usual.
          runbook: docs/runbook.md#volumesurge

      - alert: SourceSilent
        expr: max by (source) (last_over_time(eurosent_alert_active{kind="silence"}[5m]))
        labels: {raised_by: watcher, severity: warning}
        annotations:
          summary: Nothing is coming from {{ $labels.source }}.
          runbook: docs/runbook.md#sourcesilent

  - name: monitoring
    rules:
      # The collector ticks every two seconds even with no posts, and each tick is a commit.
      - alert: PipelineSilent
        expr: absent(time() - max(eurosent_last_commit_seconds) < 120)
        for: 5m
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: Nothing is reaching the store, so no shift can be noticed.
          runbook: docs/runbook.md#pipelinesilent

      # Buckets close up to 30 minutes late by design, while a source is given up on.
      - alert: PipelineLagging
        expr: >-
          max(sum by (service) (eurosent_consumer_lag_records)) > 20000
          or histogram_quantile(0.5, sum by (le) (rate(eurosent_delay_seconds_bucket[5m]))) > 60
          or time() - max(eurosent_closed_to_seconds) > 2400
        for: 10m
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: The pipeline is behind, so alerts will come late.
          runbook: docs/runbook.md#pipelinelagging

      # A loss is an event, so the rule stays on for an hour, or until the posts come after all.
      - alert: PostsLost
        expr: time() - max(eurosent_last_loss_seconds) < 3600
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: Kafka has deleted posts that were never counted.
          runbook: docs/runbook.md#postslost

      # A stopped container leaves DNS, and so has no `up` series at all.
      - alert: ServiceDown
        expr: >-
          label_replace(absent(up{job="collector"} == 1), "service", "collector", "", "")
          or label_replace(absent(up{job="processor"} == 1), "service", "processor", "", "")
          or label_replace(absent(up{job="aggregator"} == 1), "service", "aggregator", "", "")
        for: 5m
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: No {{ $labels.service }} is answering.
          runbook: docs/runbook.md#servicedown

      - alert: StoreDown
        expr: min(eurosent_store_up) == 0
        for: 2m
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: An aggregator cannot read Redis.
          runbook: docs/runbook.md#storedown

      # The watcher cannot miss a source that has never worked, as with a wrong token.
      - alert: SourceDown
        expr: >-
          max by (source) (eurosent_source_up) == 0
          unless on (source) eurosent_alert_active{kind="silence"}
        for: 30m
        labels: {raised_by: monitoring, severity: warning}
        annotations:
          summary: The source {{ $labels.source }} is failing.
          runbook: docs/runbook.md#sourcedown

      - alert: CommitsFailing
        expr: sum by (service) (rate(eurosent_commit_failures_total[2m])) > 0
        for: 10m
        labels: {raised_by: monitoring, severity: warning}
        annotations:
          summary: The {{ $labels.service }} keeps failing to save its work.
          runbook: docs/runbook.md#commitsfailing

      - alert: ManyRejects
        expr: >-
          max(increase(eurosent_posts_accounted_total{outcome="rejected"}[1h]))
          > clamp_min(0.05 * max(increase(eurosent_posts_read_total[1h])), 20)
        for: 10m
        labels: {raised_by: monitoring, severity: warning}
        annotations:
          summary: Over 5% of the last hour's posts could not be read.
          runbook: docs/runbook.md#manyrejects

      - alert: DeliveryStuck
        expr: max(eurosent_outbox_messages) > 0
        for: 30m
        labels: {raised_by: monitoring, severity: critical}
        annotations:
          summary: Alert messages have been waiting to be sent for half an hour.
          runbook: docs/runbook.md#deliverystuck
