about: A request in the form of a question is still a request
repositories:
  billing: { files_from: ../_billing.yaml }
request: Could you make invoices due after 30 days?
checks:
  proposes_order: true
  order_says: 30
