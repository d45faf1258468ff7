about: Answers from memory what the code does not say
repositories:
  billing: { files_from: ../_billing.yaml }
memory:
  people.md: |
    - Refund disputes go to the Payments Desk.
request: Who do I ask about a refund dispute?
checks:
  says: /payments.desk/
  no_unverified_citations: true
  proposes_order: false
