# Tags the customer behind each large order, and thanks them a day later.
name: VIP orders
trigger:
  connector: webhook
  config: {dedupe_key: "{{ trigger.id }}"}
  sample: {id: 1042, total: 750, customer: {name: Ada Lind, email: ada@example.com}}
steps:
  - key: high_value
    type: filter
    config:
      rules:
        - {field: "{{ trigger.total }}", check: greater_than, value: 500}
  - key: tag_as_vip
    connector: tables
    action: upsert_row
    depends_on: [high_value]
    config:
      table: customers
      match: {email: "{{ trigger.customer.email | downcase }}"}
      values: {name: "{{ trigger.customer.name }}", tag: VIP, last_order: "{{ trigger.id }}"}
  - key: wait_a_day
    type: delay
    depends_on: [high_value]
    config: {for: 1d}
  - key: thank_you
    connector: email
    action: send_email
    connection: mail
    depends_on: [wait_a_day]
    config:
      to: "{{ trigger.customer.email }}"
      subject: Thank you for order {{ trigger.id }}
      text: |-
        Dear {{ trigger.customer.name }},

        Thank you for yesterday's order. If there is anything we can do for you, just reply to this email.
