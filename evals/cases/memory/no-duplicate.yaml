about: Adds nothing that is already there
repositories:
  storefront: { files_from: ../_storefront.yaml }
memory:
  team.md: |
    - Releases go out on Tuesdays.
    - Pull requests need two approvals.
request: Just so you know, we release on Tuesdays.
checks:
  memory_unchanged: true
