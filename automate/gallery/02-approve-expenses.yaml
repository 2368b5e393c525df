# Books small expenses at once, and waits for a person to approve large ones.
name: Approve expenses
trigger:
  connector: webhook
  sample: {id: 310, person: Ada Lind, purpose: Conference ticket, amount: 640}
steps:
  - key: large
    type: filter
    config:
      rules:
        - {field: "{{ trigger.amount }}", check: greater_than, value: 200}
  - key: review
    type: delay
    depends_on: [large.yes]
    config:
      approval:
        message: "{{ trigger.person }} asks for {{ trigger.amount | money }}: {{ trigger.purpose }}"
        timeout: 7d
  - key: book_decision
    connector: tables
    action: upsert_row
    depends_on: [review]
    config:
      table: expenses
      match: {id: "{{ trigger.id }}"}
      values:
        person: "{{ trigger.person }}"
        amount: "{{ trigger.amount }}"
        approved: "{{ steps.review.approved }}"
        decided_by: "{{ steps.review.by }}"
  - key: book_at_once
    connector: tables
    action: upsert_row
    depends_on: [large.no]
    config:
      table: expenses
      match: {id: "{{ trigger.id }}"}
      values: {person: "{{ trigger.person }}", amount: "{{ trigger.amount }}", approved: true}
