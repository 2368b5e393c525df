# Tells a Slack channel when your other workflows fail, once for each cause.
name: Failed runs to Slack
trigger:
  connector: runs
steps:
  - key: tell_team
    connector: slack
    action: send_message
    connection: slack
    config:
      channel: "#your-channel"
      text: |-
        *{{ trigger.workflow.name }}* failed at {{ trigger.step }}: {{ trigger.error.message }}
        <{{ trigger.url }}|See the runs>
