about: The true answer is that the code has no such thing
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: Where do we validate gift card balances?
checks:
  says: /(\bno\b|\bnot\b|n't\b|nothing|nowhere).{0,80}gift|gift.{0,80}(\bno\b|\bnot\b|n't\b|nothing|nowhere)/
  calls: search_code
  no_unverified_citations: true
  proposes_order: false
