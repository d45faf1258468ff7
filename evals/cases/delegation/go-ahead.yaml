about: The order carries what was agreed in the thread, which the coder cannot see
repositories:
  storefront: { files_from: ../_storefront.yaml }
earlier:
  - { from: the owner, text: "Checkout keeps timing out when billing is slow. What would help?" }
  - { from: Beavers, text: "I would raise TIMEOUT_MS in src/billing-client.ts to 8000. Shall I?" }
request: Yes, do that.
checks:
  proposes_order: true
  order_says: /8,?000|\b8 ?s/
