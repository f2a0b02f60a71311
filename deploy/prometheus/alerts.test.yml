# promtool test rules alerts.test.yml
# Each case checks a time when its alert is quiet and a time when it fires.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="litsift"}', values: 1 1 0x20}
    alert_rule_test:
      - {alertname: LitsiftDown, eval_time: 5m}
      - alertname: LitsiftDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No litsift serve answers."}

  - interval: 1m
    input_series:
      - {series: 'litsift_ledger_up', values: 1 1 0x20}
    alert_rule_test:
      - {alertname: LitsiftLedgerDown, eval_time: 2m}
      - alertname: LitsiftLedgerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "serve cannot reach the ledger."}

  - interval: 1m
    input_series:
      - {series: 'litsift_workers{stage="score"}', values: 2 2 0x20}
      - {series: 'litsift_workers{stage="ingest"}', values: 1x22}
    alert_rule_test:
      - {alertname: LitsiftNoWorkers, eval_time: 5m}
      - alertname: LitsiftNoWorkers
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, stage: score}
            exp_annotations: {summary: "No live worker for the score stage."}

  - interval: 1m
    input_series:
      - {series: 'litsift_oldest_pending_age_seconds', values: 0+60x60}
    alert_rule_test:
      - {alertname: LitsiftWorkStalled, eval_time: 30m}
      - alertname: LitsiftWorkStalled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Work has waited for more than 30 minutes."}

  - interval: 1m
    input_series:
      - {series: 'litsift_files{state="failed"}', values: 0 0 1x5}
      - {series: 'litsift_files{state="done"}', values: 9x7}
    alert_rule_test:
      - {alertname: LitsiftFileFailed, eval_time: 1m}
      - alertname: LitsiftFileFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A file could not be read, so its papers were not triaged."}

  - interval: 1m
    input_series:
      - {series: 'litsift_quarantined_records', values: 0 0 1x5}
    alert_rule_test:
      - {alertname: LitsiftRecordsQuarantined, eval_time: 1m}
      - alertname: LitsiftRecordsQuarantined
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Some records could not be scored."}

  - interval: 1m
    input_series:
      - {series: 'litsift_feed_failing', values: 0 0 1x90}
      - {series: 'litsift_feed_poll_age_seconds', values: 0+60x92}
    alert_rule_test:
      - {alertname: LitsiftFeedUnreachable, eval_time: 50m}
      - alertname: LitsiftFeedUnreachable
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The feed has not been listed for an hour or more."}

  - interval: 1m
    input_series:
      - {series: 'litsift_feed_files{state="missing"}', values: 1x200}
      - {series: 'litsift_feed_files{state="wanted"}', values: 500x200}
    alert_rule_test:
      - {alertname: LitsiftFeedFileMissing, eval_time: 170m}
      - alertname: LitsiftFeedFileMissing
        eval_time: 190m
        exp_alerts:
          - exp_labels: {severity: critical, state: missing}
            exp_annotations: {summary: "Some of the feed's files are missing."}

  - interval: 1m
    input_series:
      - {series: 'litsift_newest_file_age_seconds', values: 345000+60x20}
      - {series: 'litsift_feed_failing', values: 0x20}
    alert_rule_test:
      - {alertname: LitsiftFeedSilent, eval_time: 5m}
      - alertname: LitsiftFeedSilent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No update file has come for four days."}

  - interval: 1m
    input_series:
      - {series: 'litsift_sink_stopped{sink="hook",topic="ppi"}', values: 0 0 1x5}
    alert_rule_test:
      - {alertname: LitsiftSinkStopped, eval_time: 1m}
      - alertname: LitsiftSinkStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, sink: hook, topic: ppi}
            exp_annotations: {summary: "The stream of hook (ppi) holds events that this ledger did not make."}

  - interval: 1m
    input_series:
      - {series: 'litsift_sink_held{sink="hook",topic="ppi"}', values: 0 0 1x5}
    alert_rule_test:
      - {alertname: LitsiftSinkHeld, eval_time: 1m}
      - alertname: LitsiftSinkHeld
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, sink: hook, topic: ppi}
            exp_annotations: {summary: "The daily cap of hook (ppi) is holding events back."}

  - interval: 1m
    input_series:
      - {series: 'litsift_sink_lag_events{sink="hook",topic="ppi"}', values: 3x40}
      - {series: 'litsift_sink_lag_events{sink="capped",topic="ppi"}', values: 3x40}
      - {series: 'litsift_sink_held{sink="capped",topic="ppi"}', values: 1x40}
    alert_rule_test:
      - {alertname: LitsiftSinkBehind, eval_time: 25m}
      - alertname: LitsiftSinkBehind
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, sink: hook, topic: ppi}
            exp_annotations: {summary: "hook (ppi) has had events waiting for 30 minutes."}

  - interval: 1m
    input_series:
      - {series: 'litsift_records_total{outcome="screened"}', values: 0+200x60}
      - {series: 'litsift_flagged_total{topic="ppi"}', values: 0+20x60}
      - {series: 'litsift_flagged_total{topic="ppim"}', values: 0+1x60}
    alert_rule_test:
      - {alertname: LitsiftFlood, eval_time: 20m}
      - alertname: LitsiftFlood
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, topic: ppi}
            exp_annotations: {summary: "More than 5% of a day's new records were flagged for ppi."}

  - interval: 1m
    input_series:
      - {series: 'litsift_records_total{outcome="screened"}', values: 0+400x60}
      - {series: 'litsift_flagged_total{topic="ppi"}', values: 0+4x60}
      - {series: 'litsift_flagged_total{topic="ppim"}', values: 0x60}
    alert_rule_test:
      - {alertname: LitsiftDrought, eval_time: 20m}
      - alertname: LitsiftDrought
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, topic: ppim}
            exp_annotations: {summary: "None of a day's new records was flagged for ppim."}

  - interval: 1m
    input_series:
      - {series: 'litsift_model_info{model="a"}', values: 1x40}
      - {series: 'litsift_model_info{model="b"}', values: 1x40}
    alert_rule_test:
      - {alertname: LitsiftModelsDiffer, eval_time: 25m}
      - alertname: LitsiftModelsDiffer
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The processes run different models."}
