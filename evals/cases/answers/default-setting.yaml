about: Gives a default, and the variable that overrides it
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: How long does a session last, and how do I change that?
checks:
  says: [45, SESSION_MINUTES]
  cites: src/config.ts:3
  no_unverified_citations: true
  proposes_order: false
