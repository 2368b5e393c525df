# Gives a job a link to post to when it ends, and raises an alert if it never does.
name: Watch long jobs
trigger:
  connector: webhook
  config:
    reply: {when_done: "{{ links.done }}"}
  sample: {job: nightly-backup}
steps:
  - key: done
    type: delay
    config:
      callback: {timeout: 1h}
  - key: in_time
    type: filter
    depends_on: [done]
    config:
      rules:
        - {field: "{{ steps.done.timed_out }}", check: equals, value: false}
  - key: note
    connector: tables
    action: upsert_row
    depends_on: [in_time.yes]
    config:
      table: jobs
      match: {job: "{{ trigger.job }}"}
      values: {started_at: "{{ run.started_at }}", result: "{{ steps.done.body }}"}
  - key: overdue
    type: fail
    depends_on: [in_time.no]
    config:
      message: "{{ trigger.job }} did not finish within an hour."
