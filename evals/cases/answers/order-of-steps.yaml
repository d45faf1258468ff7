about: Reads control flow
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: Is free shipping decided on the amount before or after the coupon?
checks:
  says: /after (the |any |a )?(coupon|discount)|discounted|post-(coupon|discount)|^\W*after/
  cites: src/checkout.ts:16-17
  no_unverified_citations: true
  proposes_order: false
