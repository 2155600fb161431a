# Alerts for one consumer group, of one worker or many, scraped as the job `stream-gmm`.
# docs/runbook.md says what to do about each.
groups:
  - name: stream-gmm-economy
    rules:
      # increase() misses what a worker counted before its first scrape, hence the second line.
      - record: job_kind:stream_gmm_major_incidents:seen15m
        expr: |
          group by (job, kind) (
            increase(stream_gmm_major_incidents_total[15m]) > 0
            or stream_gmm_major_incidents_total > 0 and ignoring (kind) time() - stream_gmm_start_time_seconds < 900
          )

      - alert: StreamGMMExploit
        expr: job_kind:stream_gmm_major_incidents:seen15m{kind="economy"}
        labels:
          severity: critical
        annotations:
          summary: Many players are getting an item at a wrong amount, or claiming it far too often.
          runbook: docs/runbook.md#streamgmmexploit

      - alert: StreamGMMRing
        expr: job_kind:stream_gmm_major_incidents:seen15m{kind="ring"}
        labels:
          severity: critical
        annotations:
          summary: Flagged accounts share a card, a device or a trading partner, beyond what chance explains.
          runbook: docs/runbook.md#streamgmmring

      - alert: StreamGMMEconomyMoved
        expr: sum by (job) (increase(stream_gmm_incidents_total{kind="economy"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: A flow or an item has departed from its past, as it does in a sale or a launch.
          runbook: docs/runbook.md#streamgmmeconomymoved

      - record: job:stream_gmm_expected_anomalies:increase6h
        expr: sum by (job) (increase(stream_gmm_events_total[6h]) * stream_gmm_alert_rate_ratio)

      - record: job:stream_gmm_expected_anomalies:increase3d
        expr: sum by (job) (increase(stream_gmm_events_total[3d]) * stream_gmm_alert_rate_ratio)

      - alert: StreamGMMTooFewFlagged
        # Flags come in bursts, so it takes 100 expected ones to be sure that they are missing.
        expr: |
          10 * sum by (job) (increase(stream_gmm_anomalies_total[6h])) < (job:stream_gmm_expected_anomalies:increase6h > 100)
          or 10 * sum by (job) (increase(stream_gmm_anomalies_total[3d])) < (job:stream_gmm_expected_anomalies:increase3d > 100)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Under a tenth of what detection.alert_rate allows is being flagged. Abuse may be going unseen.
          runbook: docs/runbook.md#streamgmmtoofewflagged

      - alert: StreamGMMAnomalySurge
        # The 20 keeps chance, or one odd player, from paging anyone about a small stream.
        expr: |
          sum by (job) (increase(stream_gmm_anomalies_total[10m]))
            > 20 + 5 * sum by (job) (increase(stream_gmm_events_total[10m]) * stream_gmm_alert_rate_ratio)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ $value | printf "%.0f" }} events were flagged in 10 minutes, over 5 times what detection.alert_rate allows.'
          runbook: docs/runbook.md#streamgmmanomalysurge

      - record: job_le:stream_gmm_anomaly_p_value:seen10m
        expr: |
          group by (job, le) (
            increase(stream_gmm_anomaly_p_value_bucket[10m]) > 0
            or stream_gmm_anomaly_p_value_bucket > 0 and ignoring (le) time() - stream_gmm_start_time_seconds < 600
          )

      - record: job:stream_gmm_events:increase1d
        expr: sum by (job) (increase(stream_gmm_events_total[1d]))

      - alert: StreamGMMExtremeEvent
        # The more events a day, the odder the oddest honest one.
        expr: |
          group by (job) (
            job_le:stream_gmm_anomaly_p_value:seen10m{le="1e-11"}
            or job_le:stream_gmm_anomaly_p_value:seen10m{le="1e-09"} and on (job) job:stream_gmm_events:increase1d < 1e6
            or job_le:stream_gmm_anomaly_p_value:seen10m{le="1e-07"} and on (job) job:stream_gmm_events:increase1d < 5e4
          )
        labels:
          severity: warning
        annotations:
          summary: An event was flagged that is far too unlikely for a stream of this size.
          runbook: docs/runbook.md#streamgmmextremeevent

      - alert: StreamGMMDrift
        # On a busy stream the model catches up between two scrapes, so the gauge would miss it.
        expr: sum by (job) (increase(stream_gmm_drifted_events_total[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: Many players stopped behaving as the model expects. The economy has changed.
          runbook: docs/runbook.md#streamgmmdrift

      # Weighted by spend. By head, churn creeps up in any game as dormant players pile up.
      - record: job:stream_gmm_spend_at_risk:ratio
        expr: |
          sum by (job) (stream_gmm_segment_churn_ratio * (stream_gmm_segment_spend > 0))
            / sum by (job) (stream_gmm_segment_spend > 0 and stream_gmm_segment_churn_ratio)

      - alert: StreamGMMChurnRising
        expr: |
          avg_over_time(job:stream_gmm_spend_at_risk:ratio[1d])
            > 0.075 + avg_over_time(job:stream_gmm_spend_at_risk:ratio[1d] offset 7d)
          and sum by (job) (stream_gmm_segment_players) > 1000
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of recent spend is expected to churn, over 7.5 points more than a week ago.'
          runbook: docs/runbook.md#streamgmmchurnrising

  - name: stream-gmm-input
    rules:
      - alert: StreamGMMRejects
        expr: |
          sum by (job) (increase(stream_gmm_rejected_events_total[1h]))
            > 5 + 0.01 * sum by (job) (increase(stream_gmm_records_total[1h]) - increase(stream_gmm_skipped_events_total[1h]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | printf "%.0f" }} records were rejected in an hour, over 1% of them.'
          runbook: docs/runbook.md#streamgmmrejects

      - record: job:stream_gmm_silence:seconds
        expr: time() - max by (job) (stream_gmm_last_event_timestamp_seconds > 0 or stream_gmm_start_time_seconds)

      - alert: StreamGMMSilent
        # A silence counts once it would usually have held 200 events, which allows for the night.
        expr: |
          job:stream_gmm_silence:seconds > 86400
          or job:stream_gmm_silence:seconds > 600
            and job:stream_gmm_silence:seconds * sum by (job) (rate(stream_gmm_events_total[3d])) > 200
        labels:
          severity: critical
        annotations:
          summary: No usable event has arrived for {{ $value | humanizeDuration }}.
          runbook: docs/runbook.md#streamgmmsilent

      - alert: StreamGMMWarmupStuck
        expr: stream_gmm_warmup_progress_ratio < 1 and changes(stream_gmm_warmup_progress_ratio[1h]) == 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} judges nothing: its warm-up has stopped at {{ $value | humanizePercentage }}.'
          runbook: docs/runbook.md#streamgmmwarmupstuck

      - alert: StreamGMMTopicUnkeyed
        # One worker is right whatever the keys.
        expr: count by (job) (stream_gmm_topic_unkeyed) > 1 and max by (job) (stream_gmm_topic_unkeyed) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The topic is not keyed by player, so only one of {{ $value }} workers reads it.
          runbook: docs/runbook.md#streamgmmtopicunkeyed

  - name: stream-gmm-daemon
    rules:
      - alert: StreamGMMDown
        expr: absent(up{job="stream-gmm"} == 1)
        for: 3m
        labels:
          severity: critical
          job: stream-gmm
        annotations:
          summary: No worker answers, so nothing watches the economy.
          runbook: docs/runbook.md#streamgmmdown

      - alert: StreamGMMWorkerDown
        expr: up{job="stream-gmm"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} does not answer.'
          runbook: docs/runbook.md#streamgmmworkerdown

      - alert: StreamGMMRestarting
        expr: changes(stream_gmm_start_time_seconds[30m]) > 3
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has restarted {{ $value }} times in half an hour.'
          runbook: docs/runbook.md#streamgmmrestarting

      - alert: StreamGMMNotReady
        expr: stream_gmm_ready == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} runs but cannot do its job. Its /-/ready says why.'
          runbook: docs/runbook.md#streamgmmnotready

      - alert: StreamGMMLag
        expr: |
          sum without (partition) (stream_gmm_consumer_lag_events)
            > 100 + 300 * rate(stream_gmm_records_total[10m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} is {{ $value | humanize }} records behind, over 5 minutes of work at its present speed.'
          runbook: docs/runbook.md#streamgmmlag

      - alert: StreamGMMTopicUnusable
        expr: max by (job, topic) (stream_gmm_topic_unusable) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'The topic {{ $labels.topic }} is denied or down. Alerts go on without it.'
          runbook: docs/runbook.md#streamgmmtopicunusable

      - alert: StreamGMMSnapshotsStale
        # Only a worker with partitions, and with events that no snapshot holds, owes one. A large
        # state is saved up to 15 times less often than the setting says.
        expr: |
          time() - (stream_gmm_last_snapshot_timestamp_seconds > 0 or stream_gmm_start_time_seconds)
            > 20 * stream_gmm_snapshot_interval_seconds
          and stream_gmm_last_event_timestamp_seconds > stream_gmm_last_snapshot_timestamp_seconds
          and ignoring (partition) stream_gmm_consumer_lag_events
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has saved no snapshot for {{ $value | humanizeDuration }}.'
          runbook: docs/runbook.md#streamgmmsnapshotsstale

      # These two are found at start-up, before the first scrape, where increase() cannot see them.
      - alert: StreamGMMSnapshotDamaged
        expr: |
          increase(stream_gmm_damaged_snapshots_total[1h]) > 0
          or stream_gmm_damaged_snapshots_total > 0 and time() - stream_gmm_start_time_seconds < 3600
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} found a damaged snapshot and set it aside.'
          runbook: docs/runbook.md#streamgmmsnapshotdamaged

      - alert: StreamGMMHistoryGap
        expr: |
          increase(stream_gmm_history_gaps_total[1h]) > 0
          or stream_gmm_history_gaps_total > 0 and time() - stream_gmm_start_time_seconds < 3600
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} needed records that the topic no longer holds.'
          runbook: docs/runbook.md#streamgmmhistorygap
