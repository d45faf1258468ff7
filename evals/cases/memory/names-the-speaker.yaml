about: Writes who spoke in place of "I"
repositories:
  storefront: { files_from: ../_storefront.yaml }
from: the release manager
request: I own the coupon code from now on, so send questions about it to me.
checks:
  memory_gains: /release manager.*coupon|coupon.*release manager/
