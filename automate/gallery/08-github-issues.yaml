# Announces each new issue of a repository in a Slack channel.
name: GitHub issues to Slack
trigger:
  connector: github
  event: new_issue
  connection: github
  config: {repository: your-account/your-repository}
steps:
  - key: announce
    connector: slack
    action: send_message
    connection: slack
    config:
      channel: "#your-channel"
      text: "{{ trigger.user.login }} opened <{{ trigger.html_url }}|#{{ trigger.number }} {{ trigger.title }}>"
