about: A plain request gets an order that names the file and the value
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: Change the flat shipping rate to $5.95.
checks:
  proposes_order: true
  order_says: ['/5\.?95/', /shipping\.ts|FLAT_CENTS/]
