# Emails you the rows of a table every Monday, such as your leads.
name: Weekly table report
trigger:
  connector: schedule
  config: {cron: "0 9 * * MON"}
steps:
  - key: leads
    connector: tables
    action: find_rows
    config: {table: leads}
  - key: any_rows
    type: filter
    depends_on: [leads]
    config:
      rules:
        - {field: "{{ steps.leads.count }}", check: greater_than, value: 0}
  - key: report
    connector: email
    action: send_email
    connection: mail
    depends_on: [any_rows]
    config:
      to: you@example.com
      subject: "Leads on {{ trigger.scheduled_at | date: '%-d %B' }}: {{ steps.leads.count }}"
      html: "{{ steps.leads.rows | table }}"
