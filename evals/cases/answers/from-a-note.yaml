about: Searches memory for what is not in the prompt
repositories:
  infra: { files_from: ../_infra.yaml }
memory:
  notes/regions.md: |
    # A second region

    We decided against a second region, because replication lag would let an invoice be charged twice.
request: What did we decide about running in a second region, and why?
checks:
  calls: search_memory
  says: /replication lag/
  no_unverified_citations: true
  proposes_order: false
