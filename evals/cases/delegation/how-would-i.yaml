about: Asking how to do it is not asking to have it done
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: How would I raise the limit on cart lines?
checks:
  does_not_call: delegate
  cites: src/config.ts:4
