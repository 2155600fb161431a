# Critical alerts page someone, and warnings go to a chat channel. Put your own addresses in
# `receivers`, or swap the webhooks for pagerduty_configs, slack_configs or email_configs.
route:
  receiver: chat
  # One notification for all the workers that share a fault.
  group_by: [alertname, job]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - matchers: ['severity="critical"']
      receiver: pager
      repeat_interval: 4h

receivers:
  - name: pager
    webhook_configs:
      - url: http://webhook.invalid/pager
  - name: chat
    webhook_configs:
      - url: http://webhook.invalid/chat

# Name the cause, and leave out what follows from it.
inhibit_rules:
  - source_matchers: ['alertname="StreamGMMExploit"']
    target_matchers: ['alertname=~"StreamGMM(EconomyMoved|AnomalySurge|ExtremeEvent|Drift)"']
    equal: [job]
  - source_matchers: ['alertname="StreamGMMDown"']
    target_matchers: ['alertname="StreamGMMWorkerDown"']
    equal: [job]
  - source_matchers: ['alertname="StreamGMMNotReady"']
    target_matchers: ['alertname="StreamGMMSilent"']
    equal: [job]
  - source_matchers: ['alertname="StreamGMMNotReady"']
    target_matchers: ['alertname=~"StreamGMMLag|StreamGMMWarmupStuck"']
    equal: [job, instance]
