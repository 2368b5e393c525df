# Emails the customer a receipt when a payment succeeds, and you an alert when it fails.
name: Stripe receipts and alerts
trigger:
  connector: stripe
  event: payment_event
  connection: stripe
steps:
  - key: payment
    type: transform
    config:
      fields:
        id: "{{ trigger.data.object.id }}"
        email: "{{ trigger.data.object.receipt_email }}"
        amount: >-
          {{ trigger.data.object.amount | stripe_amount: trigger.data.object.currency
          | money: trigger.data.object.currency }}
  - key: paid
    type: filter
    depends_on: [payment]
    config:
      rules:
        - {field: "{{ trigger.type }}", check: equals, value: payment_intent.succeeded}
  - key: has_address
    type: filter
    depends_on: [paid.yes]
    config:
      rules:
        - {field: "{{ steps.payment.email }}", check: not_empty}
  - key: receipt
    connector: email
    action: send_email
    connection: mail
    depends_on: [has_address]
    config:
      to: "{{ steps.payment.email }}"
      subject: Your receipt for {{ steps.payment.amount }}
      text: |-
        Thank you. We have received your payment of {{ steps.payment.amount }}.

        Reference: {{ steps.payment.id }}
  - key: alert
    connector: email
    action: send_email
    connection: mail
    depends_on: [paid.no]
    config:
      to: you@example.com
      subject: A payment of {{ steps.payment.amount }} failed
      text: |-
        {{ trigger.data.object.last_payment_error.message | default: "Stripe gave no reason." }}

        Customer: {{ steps.payment.email | default: "unknown" }}
        Payment: {{ steps.payment.id }}
