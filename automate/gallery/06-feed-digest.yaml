# Collects the new entries of a blog or news feed, and emails them every morning.
name: Daily feed digest
trigger:
  connector: feed
  event: new_entry
  config: {url: "https://your-site.example.com/feed.xml"}
  batch: {cron: "0 8 * * *"}
steps:
  - key: digest
    connector: email
    action: send_email
    connection: mail
    config:
      to: you@example.com
      subject: "{{ trigger.count }} new from {{ trigger.records.first.feed }}"
      html: |-
        {% for entry in trigger.records %}
        <h3><a href="{{ entry.link }}">{{ entry.title }}</a></h3>
        <p>{{ entry.summary | strip_html | truncatewords: 50 }}</p>
        {% endfor %}
