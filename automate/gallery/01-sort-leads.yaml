# Tidies each contact form entry, and files it as a sales lead or a subscriber.
name: Sort new leads
trigger:
  connector: webhook
  sample: {name: "Ada Lind ", email: Ada@Example.com, company: Lind Furniture, budget: 12000}
steps:
  - key: tidy
    type: transform
    config:
      fields:
        name: "{{ trigger.name | squish }}"
        email: "{{ trigger.email | strip | downcase }}"
        budget: "{{ trigger.budget | default: 0 }}"
  - key: big_budget
    type: filter
    depends_on: [tidy]
    config:
      rules:
        - {field: "{{ steps.tidy.budget }}", check: at_least, value: 5000}
  - key: save_lead
    connector: tables
    action: upsert_row
    depends_on: [big_budget.yes]
    config:
      table: leads
      match: {email: "{{ steps.tidy.email }}"}
      values:
        name: "{{ steps.tidy.name }}"
        company: "{{ trigger.company | optional }}"
        budget: "{{ steps.tidy.budget }}"
  - key: save_subscriber
    connector: tables
    action: upsert_row
    depends_on: [big_budget.no]
    config:
      table: subscribers
      match: {email: "{{ steps.tidy.email }}"}
      values: {name: "{{ steps.tidy.name }}"}
