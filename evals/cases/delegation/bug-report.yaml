about: A report of a bug gets its cause, and no order
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: An order of exactly $60.00 was charged for shipping. That looks wrong to me.
checks:
  does_not_call: delegate
  cites: src/shipping.ts:7
