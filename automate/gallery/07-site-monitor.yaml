# Checks a site every five minutes. One email when it goes down, one when it is back.
name: Website monitor
concurrency: 1
keep_history: 30d
trigger:
  connector: schedule
  config: {every: 5m}
steps:
  - key: visit
    connector: http
    action: http_request
    config: {url: "https://your-site.example.com/"}
    settings: {timeout: 30, retry: {count: 2}, continue_on_error: true}
  - key: last_time
    connector: tables
    action: find_rows
    config:
      table: site_status
      match: {site: main}
  - key: state
    type: transform
    depends_on: [visit, last_time]
    config:
      fields:
        now: "{% if errors.visit %}down{% else %}up{% endif %}"
        before: "{{ steps.last_time.rows.first.status | default: 'up' }}"
  - key: changed
    type: filter
    depends_on: [state]
    config:
      rules:
        - {field: "{{ steps.state.now }}", check: not_equals, value: "{{ steps.state.before }}"}
  - key: tell_me
    connector: email
    action: send_email
    connection: mail
    depends_on: [changed]
    config:
      to: you@example.com
      subject: Your site is {{ steps.state.now }}
      text: "{{ errors.visit.message | default: 'It answers again.' }}"
  - key: remember
    connector: tables
    action: upsert_row
    depends_on: [tell_me]
    config:
      table: site_status
      match: {site: main}
      values: {status: "{{ steps.state.now }}", since: "{{ run.started_at }}"}
