# A language model sums up each support email. Urgent ones go to Slack.
name: Triage support email
trigger:
  connector: email
  event: new_email
  connection: mail
steps:
  - key: triage
    connector: llm
    action: extract
    connection: model
    config:
      model: your-model
      text: "{{ trigger.subject }}\n\n{{ trigger.text | default: trigger.html | truncate: 8000 }}"
      fields:
        - {name: summary, description: One sentence on what the sender wants}
        - {name: urgency, description: High if the sender cannot work or pay, choices: [high, normal]}
  - key: log
    connector: tables
    action: add_row
    depends_on: [triage]
    config:
      table: support
      values: {from: "{{ trigger.from }}", summary: "{{ steps.triage.summary }}", urgency: "{{ steps.triage.urgency }}"}
  - key: urgent
    type: filter
    depends_on: [triage]
    config:
      rules:
        - {field: "{{ steps.triage.urgency }}", check: equals, value: high}
  - key: tell_team
    connector: slack
    action: send_message
    connection: slack
    depends_on: [urgent]
    config:
      channel: "#your-channel"
      text: "Urgent, from {{ trigger.from }}: {{ steps.triage.summary }}"
